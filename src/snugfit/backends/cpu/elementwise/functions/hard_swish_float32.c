#include "elementwise/function_float32.h"

SNUGFIT_INLINED snugfit_f32v snugfit_hard_swish(snugfit_f32v x) {
  const snugfit_f32v ramp = snugfit_max_f32(snugfit_add_n_f32(x, 3.0f), snugfit_splat_f32(0.0f));
  return snugfit_mul_n_f32(snugfit_mul_f32(snugfit_min_f32(ramp, snugfit_splat_f32(6.0f)), x),
                           1.0f / 6.0f);
}

SNUGFIT_VECTOR_FUNCTION(snugfit_hard_swish_float32, 2, snugfit_hard_swish(x))
