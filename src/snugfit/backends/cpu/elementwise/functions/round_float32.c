#include "elementwise/function_float32.h"

SNUGFIT_SCALAR_FUNCTION(snugfit_round_float32, rintf(x))
