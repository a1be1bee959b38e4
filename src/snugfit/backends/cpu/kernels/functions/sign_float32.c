#include "function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_sign_float32, (float)((x > 0.0f) - (x < 0.0f)))
