#include "elementwise/function_float32.h"

SNUGFIT_SCALAR_FUNCTION(snugfit_sin_float32, sinf(x))
