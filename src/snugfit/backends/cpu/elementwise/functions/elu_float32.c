#include "common/exponential.h"
#include "elementwise/function_float32.h"

/* For x below zero. Near zero the subtraction would cancel, and the series is short. */
SNUGFIT_INLINED snugfit_f32v snugfit_exp_less_one(snugfit_f32v x) {
  const snugfit_f32v series = snugfit_quadratic_f32(x, 0.5f, 1.0f / 6.0f, 1.0f / 24.0f);
  return snugfit_if_less_f32(x, snugfit_splat_f32(-0.11f),
                             snugfit_sub_n_f32(snugfit_exp_f32(x), 1.0f),
                             snugfit_mul_f32(snugfit_affine_f32(series, x, 1.0f), x));
}

SNUGFIT_VECTOR_FUNCTION(snugfit_elu_float32, 1,
                        snugfit_if_less_f32(x, snugfit_splat_f32(0.0f),
                                            snugfit_mul_n_f32(snugfit_exp_less_one(x), alpha), x))
