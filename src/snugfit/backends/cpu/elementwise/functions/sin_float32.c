#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_sin_float32, sinf(x))
