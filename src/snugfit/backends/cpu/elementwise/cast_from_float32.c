/* float32 to plain integers, towards zero and saturating; NaN gives zero. An output
 * of the input's size may be the input.
 */
#include "common/plain.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_plain type;
} snugfit_cast_from_float32_params;

/* By its bits, since C leaves the conversion of a value out of range undefined. */
static inline uint64_t snugfit_truncate(snugfit_plain type, uint32_t bits) {
  const int32_t shift = (int32_t)(bits >> 23 & 0xff) - 150, negative = (int32_t)(bits >> 31);
  if (shift <= -24 || (bits & 0x7fffffff) > 0x7f800000 || (negative && !type.is_signed)) return 0;
  const uint64_t mantissa = (bits & 0x7fffff) | 0x800000;
  const uint64_t most = (UINT64_MAX >> (64 - 8 * type.size + type.is_signed)) + (uint64_t)negative;
  uint64_t magnitude = shift > 40 ? most : shift < 0 ? mantissa >> -shift : mantissa << shift;
  if (magnitude > most) magnitude = most;
  return negative ? 0 - magnitude : magnitude;
}

SNUGFIT_KERNEL void snugfit_cast_from_float32(const snugfit_cast_from_float32_params *p,
                                              int32_t first, int32_t end, const void *input,
                                              void *output) {
  const snugfit_plain type = p->type;
  const int32_t count = p->input.bytes / (int32_t)sizeof(float);
  for (int32_t y = first; y < end; ++y) {
    const uint32_t *from = snugfit_read_row(input, p->input, y);
    void *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < count; ++i)
      snugfit_store_plain(type, to, i, snugfit_truncate(type, from[i]));
  }
}
