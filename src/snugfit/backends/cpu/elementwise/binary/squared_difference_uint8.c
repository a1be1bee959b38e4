#include "elementwise/pair_quantized.h"

SNUGFIT_SQUARED_DIFFERENCE_KERNEL(snugfit_squared_difference_uint8, uint8_t)
