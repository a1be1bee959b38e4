#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_round_float32, rintf(x))
