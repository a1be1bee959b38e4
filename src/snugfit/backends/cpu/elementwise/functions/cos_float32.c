#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_cos_float32, cosf(x))
