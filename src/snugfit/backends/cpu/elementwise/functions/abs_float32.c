#include "elementwise/function_float32.h"

SNUGFIT_VECTOR_FUNCTION(snugfit_abs_float32, 4, snugfit_abs_f32(x))
