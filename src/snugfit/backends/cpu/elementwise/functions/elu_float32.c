#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_elu_float32, x < 0.0f ? p->alpha * expm1f(x) : x)
