/* Plain integers to another integer type, wrapping. An output of the input's size may be the
 * input.
 */
#include "common/runs.h"
#include "elementwise/plain_loops.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_plain from, to;
} snugfit_cast_plain_params;

static inline void snugfit_cast_plain_run(snugfit_plain source, snugfit_plain target,
                                          const uint8_t *a, void *to, int32_t count) {
  snugfit_ends xs = snugfit_ends_of(a, source.size, count), ys = xs;
  if (target.size == 8) {
    for (int32_t i = 0; i < count; ++i) ((int64_t *)to)[i] = snugfit_load_plain(source, a, i);
  } else if (target.size <= source.size) {
    /* The low bytes come first, so one loop serves every source that is wide enough. */
    if (target.size == 4) {
      SNUGFIT_PLAIN_LOOP(uint32_t, uint32_t, x)
    } else if (target.size == 2) {
      SNUGFIT_PLAIN_LOOP(uint16_t, uint16_t, x)
    } else {
      SNUGFIT_PLAIN_LOOP(uint8_t, uint8_t, x)
    }
  } else {
    /* Every source is read as signed, and an unsigned one then loses the copies of its top bit. */
    const int32_t kept = source.is_signed ? -1 : source.size == 2 ? UINT16_MAX : UINT8_MAX;
    if (source.size == 2) {
      SNUGFIT_PLAIN_LOOP(int16_t, uint32_t, (x & kept))
    } else if (target.size == 4) {
      SNUGFIT_PLAIN_LOOP(int8_t, uint32_t, (x & kept))
    } else {
      SNUGFIT_PLAIN_LOOP(int8_t, uint16_t, (x & kept))
    }
  }
}

SNUGFIT_KERNEL void snugfit_cast_plain(const snugfit_cast_plain_params *p, int32_t first,
                                       int32_t end, const void *input, void *output) {
  SNUGFIT_EACH_RUN(uint8_t, uint8_t,
                   snugfit_cast_plain_run(p->from, p->to, a, to, count / p->to.size))
}
