#include "elementwise/function_float32.h"

SNUGFIT_SCALAR_FUNCTION(snugfit_sqrt_float32, sqrtf(x))
