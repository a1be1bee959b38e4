#include "elementwise/function_float32.h"

SNUGFIT_SCALAR_FUNCTION(snugfit_ceil_float32, ceilf(x))
