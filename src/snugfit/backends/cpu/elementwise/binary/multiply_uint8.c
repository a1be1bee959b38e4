#include "elementwise/pair_quantized.h"

SNUGFIT_MULTIPLYING_KERNEL(snugfit_multiply_uint8, uint8_t)
