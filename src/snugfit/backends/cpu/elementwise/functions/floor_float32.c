#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_floor_float32, floorf(x))
