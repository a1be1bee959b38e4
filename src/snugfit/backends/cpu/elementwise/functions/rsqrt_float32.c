#include "elementwise/function_float32.h"

SNUGFIT_SCALAR_FUNCTION(snugfit_rsqrt_float32, 1.0f / sqrtf(x))
