#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_abs_float32, fabsf(x))
