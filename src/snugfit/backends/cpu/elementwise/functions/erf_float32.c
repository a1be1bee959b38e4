#include "elementwise/function_float32.h"
#include "elementwise/normal.h"

#ifdef SNUGFIT_SOFT_FLOAT
/* The C library takes fewer operations. */
SNUGFIT_SCALAR_FUNCTION(snugfit_erf_float32, erff(x))
#else
SNUGFIT_INLINED snugfit_f32v snugfit_erf(snugfit_f32v x) {
  const snugfit_f32v odds = snugfit_normal_log_odds(snugfit_mul_n_f32(x, 1.41421356f));
  return snugfit_tanh_f32(snugfit_mul_n_f32(odds, 0.5f));
}

SNUGFIT_VECTOR_FUNCTION(snugfit_erf_float32, 1, snugfit_erf(x))
#endif
