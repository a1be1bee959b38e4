#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_tanh_float32, tanhf(x))
