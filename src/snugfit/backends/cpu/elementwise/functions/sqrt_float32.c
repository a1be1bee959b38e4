#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_sqrt_float32, sqrtf(x))
