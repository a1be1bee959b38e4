#include "elementwise/pair_quantized.h"

SNUGFIT_SQUARED_DIFFERENCE_KERNEL(snugfit_squared_difference_int8, int8_t)
