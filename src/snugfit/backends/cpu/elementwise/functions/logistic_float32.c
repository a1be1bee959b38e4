#include "common/exponential.h"
#include "elementwise/function_float32.h"

SNUGFIT_VECTOR_FUNCTION(snugfit_logistic_float32, 1, snugfit_logistic_f32(x))
