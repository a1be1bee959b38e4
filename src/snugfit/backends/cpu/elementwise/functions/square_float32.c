#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_square_float32, (x) * (x))
