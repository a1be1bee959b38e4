#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_ceil_float32, ceilf(x))
