#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_exp_float32, expf(x))
