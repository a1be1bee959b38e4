#include "elementwise/function_float32.h"

/* In this form no power overflows. */
SNUGFIT_SCALAR_FUNCTION(snugfit_softplus_float32, (x > 0.0f ? x : 0.0f) + log1pf(expf(-fabsf(x))))
