#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_hard_swish_float32,
                        snugfit_limit_real(x + 3.0f, 0.0f, 6.0f) * x / 6.0f)
