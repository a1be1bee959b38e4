#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_identity_float32, x)
