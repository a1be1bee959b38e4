#include "elementwise/function_float32.h"
#include "elementwise/normal.h"

#ifdef SNUGFIT_SOFT_FLOAT
/* The C library takes fewer operations. The constant is the root of 1/2. */
SNUGFIT_SCALAR_FUNCTION(snugfit_gelu_float32, 0.5f * x * erfcf(-0.70710678f * x))
#else
SNUGFIT_VECTOR_FUNCTION(snugfit_gelu_float32, 1,
                        snugfit_mul_f32(x, snugfit_logistic_f32(snugfit_normal_log_odds(x))))
#endif
