#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_logistic_float32, 1.0f / (1.0f + expf(-x)))
