#include "elementwise/function_float32.h"

SNUGFIT_VECTOR_FUNCTION(snugfit_negate_float32, 4, snugfit_negate_f32(x))
