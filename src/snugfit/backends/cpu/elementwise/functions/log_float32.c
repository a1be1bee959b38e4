#include "elementwise/function_float32.h"

SNUGFIT_SCALAR_FUNCTION(snugfit_log_float32, logf(x))
