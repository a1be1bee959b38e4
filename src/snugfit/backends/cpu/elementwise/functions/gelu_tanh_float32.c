#include "common/exponential.h"
#include "elementwise/function_float32.h"

/* (1 + tanh u) / 2 is the logistic function of 2 u. The constant is twice the root of 2 / pi. */
SNUGFIT_INLINED snugfit_f32v snugfit_gelu_tanh(snugfit_f32v x) {
  const float root = 1.59576912f;
  const snugfit_f32v factor = snugfit_affine_f32(snugfit_mul_n_f32(x, 0.044715f * root), x, root);
  return snugfit_mul_f32(x, snugfit_logistic_f32(snugfit_mul_f32(factor, x)));
}

SNUGFIT_VECTOR_FUNCTION(snugfit_gelu_tanh_float32, 1, snugfit_gelu_tanh(x))
