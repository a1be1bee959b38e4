/* A fixed-point reciprocal, with TFLite Micro's roundings. */
#ifndef SNUGFIT_RECIPROCAL_H
#define SNUGFIT_RECIPROCAL_H

#include "common/fixed_point.h"

/* 1 / (2 * mantissa), for a mantissa in [1/2, 1). Both have 31 fractional bits. */
static inline int32_t snugfit_invert(int32_t mantissa) {
  /* Three steps of Newton's method from 48/17 - 32/17 * mantissa, with 29 fractional bits. */
  int32_t inverse = 1515870810 + snugfit_multiply_high(mantissa, -1010580540);
  for (int step = 0; step < 3; ++step) {
    const int32_t error = (1 << 29) - snugfit_multiply_high(mantissa, inverse);
    inverse += 4 * snugfit_multiply_high(inverse, error);
  }
  return inverse < 1 << 30 ? 2 * inverse : INT32_MAX;
}

/* How often x > 0 can be doubled within int32. */
static inline int32_t snugfit_headroom(int32_t x) {
  int32_t bits = 0;
  while (x << bits < 1 << 30) ++bits;
  return bits;
}

#endif
