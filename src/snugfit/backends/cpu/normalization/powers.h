/* The exponentials in a softmax of bytes. Entry i of their table is the power of an input i below
 * the largest, times 2^31.
 */
#ifndef SNUGFIT_POWERS_H
#define SNUGFIT_POWERS_H

#include "common/reciprocal.h"

typedef struct {
  int32_t depth;
  int32_t count; /* entries in the table; all further ones are zero */
  int32_t flip;  /* the bits that turn an input into an int8 of the same rank */
} snugfit_powers;

static inline int32_t snugfit_largest_byte(snugfit_powers powers, const uint8_t *from) {
  int32_t largest = INT8_MIN;
  for (int32_t i = 0; i < powers.depth; ++i) {
    const int32_t x = (int8_t)(from[i] ^ powers.flip);
    largest = x > largest ? x : largest;
  }
  return largest;
}

static inline int32_t snugfit_below(snugfit_powers powers, int32_t largest, uint8_t x) {
  return largest - (int8_t)(x ^ powers.flip);
}

/* With 19 fractional bits. It is at least one. */
static inline uint64_t snugfit_sum_powers(snugfit_powers powers, const int32_t *table,
                                          const uint8_t *from, int32_t largest) {
  uint64_t sum = 0;
  for (int32_t i = 0; i < powers.depth; ++i) {
    const int32_t below = snugfit_below(powers, largest, from[i]);
    if (below < powers.count) sum += ((uint32_t)table[below] + (1u << 11)) >> 12;
  }
  return sum;
}

/* The real number 2 * mantissa * 2^exponent, for a mantissa in [1/2, 1) with 31 fractional bits. */
typedef struct {
  int32_t mantissa, exponent;
} snugfit_floating;

static inline snugfit_floating snugfit_float_sum(uint64_t sum) {
  snugfit_floating floating = {0, 0};
  while (sum >> floating.exponent >= 1u << 20) ++floating.exponent;
  floating.mantissa = (int32_t)(sum << 11 >> floating.exponent);
  return floating;
}

#endif
