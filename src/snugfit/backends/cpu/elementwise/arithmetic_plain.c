/* Arithmetic but division, and comparisons, of plain integers, with broadcasting. Results wrap.
 * An output of the inputs' size may be either of them.
 */
#include "common/plain.h"
#include "elementwise/broadcast.h"

typedef struct {
  snugfit_rows left, right, output;
  snugfit_nest nest;
  int32_t arithmetic; /* a snugfit_arithmetic */
  int32_t outcomes;   /* of a comparison */
  snugfit_plain from, to;
  snugfit_plain_limits limits;
} snugfit_arithmetic_plain_params;

static inline uint64_t snugfit_combine_plain(const snugfit_arithmetic_plain_params *p, int64_t left,
                                             int64_t right) {
  const uint64_t x = (uint64_t)left, y = (uint64_t)right;
  const int less = snugfit_is_less(p->from, left, right);
  switch (p->arithmetic) {
    case SNUGFIT_ADD:
      return x + y;
    case SNUGFIT_SUBTRACT:
      return x - y;
    case SNUGFIT_MULTIPLY:
      return x * y;
    case SNUGFIT_LARGER:
      return less ? y : x;
    case SNUGFIT_SMALLER:
      return less ? x : y;
    case SNUGFIT_SQUARED_DIFFERENCE:
      return (x - y) * (x - y);
    case SNUGFIT_PRELU:
      return snugfit_is_less(p->from, left, 0) ? x * y : x;
    default:
      return (p->outcomes & (less ? SNUGFIT_LESS : x == y ? SNUGFIT_EQUAL : SNUGFIT_GREATER)) != 0;
  }
}

static inline void snugfit_arithmetic_plain_line(const snugfit_arithmetic_plain_params *p,
                                                 const void *a, const void *b, void *to) {
  const snugfit_axis axis = p->nest.axes[0];
  for (int32_t i = 0; i < axis.count; ++i) {
    const int64_t x = snugfit_load_plain(p->from, a, i * axis.steps[0]);
    const int64_t y = snugfit_load_plain(p->from, b, i * axis.steps[1]);
    snugfit_store_limited(p->to, to, i, snugfit_combine_plain(p, x, y), &p->limits);
  }
}

SNUGFIT_BROADCASTING_KERNEL(snugfit_arithmetic_plain)
