#include "elementwise/pair_quantized.h"

SNUGFIT_EXTREME_KERNEL(snugfit_extreme_int16, int16_t)
