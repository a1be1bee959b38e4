#include "elementwise/pair_quantized.h"

SNUGFIT_MULTIPLYING_KERNEL(snugfit_multiply_int16, int16_t)
