#include "common/exponential.h"
#include "elementwise/function_float32.h"

SNUGFIT_VECTOR_FUNCTION(snugfit_exp_float32, 1, snugfit_exp_f32(x))
