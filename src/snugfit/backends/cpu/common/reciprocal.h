/* A fixed-point reciprocal, with TFLite Micro's roundings. */
#ifndef SNUGFIT_RECIPROCAL_H
#define SNUGFIT_RECIPROCAL_H

#include "common/runs.h"

/* snugfit_multiply_high() of each lane, for mantissas from 2^30 on. */
SNUGFIT_INLINED snugfit_s32v snugfit_times_mantissa(snugfit_s32v a, snugfit_s32v mantissas) {
  if (SNUGFIT_S32_LANES > 1) return snugfit_multiply_high_each_s32(a, mantissas);
  /* Twice the mantissa wraps to 2^32 less than it is. */
  return snugfit_add_top_product_s32(a, a, snugfit_add_s32(mantissas, mantissas));
}

/* 1 / (2 * mantissa), for a mantissa in [1/2, 1). Both have 31 fractional bits. */
SNUGFIT_INLINED snugfit_s32v snugfit_invert_each(snugfit_s32v mantissas) {
  /* Three steps of Newton's method from 48/17 - 32/17 * mantissa, with 29 fractional bits. */
  snugfit_s32v inverse = snugfit_add_n_s32(
      snugfit_top_product_s32(mantissas, snugfit_splat_s32(2 * -1010580540)), 1515870810);
  SNUGFIT_REPEAT(3, (void)k;
                 const snugfit_s32v product = snugfit_times_mantissa(inverse, mantissas);
                 const snugfit_s32v error = snugfit_sub_s32(snugfit_splat_s32(1 << 29), product);
                 inverse = snugfit_add_scaled_s32(
                     inverse, snugfit_top_product_s32(inverse, snugfit_add_s32(error, error)), 4))
  /* Twice that, or INT32_MAX. */
  const snugfit_s32v twice = snugfit_add_s32(inverse, inverse);
  return snugfit_if_negative_s32(twice, snugfit_splat_s32(INT32_MAX), twice);
}

SNUGFIT_INLINED int32_t snugfit_invert(int32_t mantissa) {
  return snugfit_first_lane(snugfit_invert_each(snugfit_splat_s32(mantissa)));
}

/* How often x > 0 can be doubled within int32. */
static inline int32_t snugfit_headroom(int32_t x) { return snugfit_leading_zeros((uint32_t)x) - 1; }

#endif
