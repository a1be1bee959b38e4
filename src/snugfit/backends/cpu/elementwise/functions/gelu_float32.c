#include "elementwise/function_float32.h"
#include "elementwise/normal.h"

SNUGFIT_VECTOR_FUNCTION(snugfit_gelu_float32, 1,
                        snugfit_mul_f32(x, snugfit_logistic_f32(snugfit_normal_log_odds(x))))
