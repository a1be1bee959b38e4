/* The nearest square roots of uint64, shifted right. */
#include "primitives/primitives.h"

typedef struct {
  int32_t count;
} snugfit_rounded_root_params;

/* Rounded down, for x from 2^30 on. The line is within 4%, so two of Newton's steps leave at most
 * one too many. */
SNUGFIT_INLINED uint32_t snugfit_root_of_word(uint32_t x) {
  uint32_t root = 22000 + (x >> 20) * 11;
  root = (root + x / root) >> 1;
  root = (root + x / root) >> 1;
  root -= root >> 16;
  return root - (root * root > x);
}

/* For x > 0. The rounding never carries into bit 16. */
SNUGFIT_INLINED uint32_t snugfit_nearest_short_root(uint32_t x) {
  const int32_t pairs = snugfit_leading_zeros(x) >> 1;
  const uint32_t root = snugfit_root_of_word(x << 2 * pairs) >> pairs;
  return root + (x - root * root > root && root != UINT16_MAX);
}

/* For high > 0. The root of the top word gives 16 bits, and its remainder over twice that root
 * gives the other 16, or one too many. */
SNUGFIT_INLINED uint32_t snugfit_nearest_long_root(uint32_t high, uint32_t low) {
  const int32_t shift = snugfit_leading_zeros(high) & ~1;
  const uint32_t top = high << shift | low >> 1 >> (31 - shift), upper = snugfit_root_of_word(top);
  const uint32_t lower = ((top - upper * upper) << 15 | low << shift >> 17) / upper;
  const uint32_t root = ((upper << 16) + (lower - (lower >> 16))) >> (shift >> 1);
  const int64_t rest = (int64_t)(((uint64_t)high << 32 | low) - (uint64_t)root * root);
  if (rest < 0) return root - (rest + root <= 0);
  return root + (rest > root && root != UINT32_MAX);
}

SNUGFIT_KERNEL void snugfit_rounded_root(const snugfit_rounded_root_params *p, int32_t first,
                                         int32_t end, const void *input, const void *shift_input,
                                         void *output) {
  const int32_t shift = *(const int32_t *)shift_input & 31;
  const uint64_t *from = input;
  uint32_t *to = output;
  (void)first, (void)end;
  for (int32_t i = p->count; i > 0; --i, ++from) {
    const uint32_t high = (uint32_t)(*from >> 32), low = (uint32_t)*from;
    const uint32_t root = high  ? snugfit_nearest_long_root(high, low)
                          : low ? snugfit_nearest_short_root(low)
                                : 0;
    *to++ = root >> shift;
  }
}
