#include "elementwise/pair_quantized.h"

SNUGFIT_EXTREME_KERNEL(snugfit_extreme_int8, int8_t)
