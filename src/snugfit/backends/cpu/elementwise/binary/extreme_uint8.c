#include "elementwise/pair_quantized.h"

SNUGFIT_EXTREME_KERNEL(snugfit_extreme_uint8, uint8_t)
