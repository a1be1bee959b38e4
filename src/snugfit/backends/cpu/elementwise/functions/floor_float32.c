#include "elementwise/function_float32.h"

SNUGFIT_SCALAR_FUNCTION(snugfit_floor_float32, floorf(x))
