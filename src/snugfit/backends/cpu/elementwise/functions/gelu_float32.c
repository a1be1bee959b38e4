#include "elementwise/function_float32.h"

/* The constant is the root of 1/2. */
SNUGFIT_FUNCTION_KERNEL(snugfit_gelu_float32, 0.5f * x * erfcf(-0.70710678f * x))
