#include "elementwise/function_float32.h"

/* The first constant is the root of 2 / pi. */
SNUGFIT_FUNCTION_KERNEL(snugfit_gelu_tanh_float32,
                        0.5f * x * (1.0f + tanhf(0.79788456f * (x + 0.044715f * x * x * x))))
