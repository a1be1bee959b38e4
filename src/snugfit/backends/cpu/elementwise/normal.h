/* The normal distribution function is the logistic function of its log-odds. Those are nearly a
 * polynomial, which gives erf and GELU their tails for free.
 */
#ifndef SNUGFIT_NORMAL_H
#define SNUGFIT_NORMAL_H

#include "common/exponential.h"

/* Fitted up to 5.5, beyond which it stays above 18. */
SNUGFIT_INLINED snugfit_f32v snugfit_normal_log_odds(snugfit_f32v x) {
  const snugfit_f32v square = snugfit_mul_f32(x, x);
  snugfit_f32v sum =
      snugfit_cubic_f32(square, -1.09905277e-4f, 7.82455091e-6f, -2.57841522e-7f, 3.36494864e-9f);
  sum = snugfit_affine_f32(sum, square, -6.72366852e-5f);
  sum = snugfit_affine_f32(snugfit_affine_f32(sum, square, 0.0726683803f), square, 1.5957693f);
  return snugfit_mul_f32(sum, x);
}

#endif
