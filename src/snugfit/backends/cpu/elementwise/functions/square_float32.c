#include "elementwise/function_float32.h"

SNUGFIT_VECTOR_FUNCTION(snugfit_square_float32, 4, snugfit_mul_f32(x, x))
