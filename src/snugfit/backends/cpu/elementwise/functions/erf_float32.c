#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_erf_float32, erff(x))
