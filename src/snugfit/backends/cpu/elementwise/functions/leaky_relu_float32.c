#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_leaky_relu_float32, x > 0.0f ? x : p->alpha * x)
