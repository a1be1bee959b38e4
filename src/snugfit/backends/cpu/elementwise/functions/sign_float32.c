#include "elementwise/function_float32.h"

SNUGFIT_SCALAR_FUNCTION(snugfit_sign_float32, x > 0.0f    ? 1.0f
                                              : x < 0.0f  ? -1.0f
                                              : x == 0.0f ? 0.0f
                                                          : x)
