#include "elementwise/function_float32.h"

SNUGFIT_SCALAR_FUNCTION(snugfit_cos_float32, cosf(x))
