#include "common/exponential.h"
#include "elementwise/function_float32.h"

SNUGFIT_VECTOR_FUNCTION(snugfit_tanh_float32, 1, snugfit_tanh_f32(x))
