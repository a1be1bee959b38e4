#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_log_float32, logf(x))
