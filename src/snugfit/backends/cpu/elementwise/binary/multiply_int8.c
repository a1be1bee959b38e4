#include "elementwise/pair_quantized.h"

SNUGFIT_MULTIPLYING_KERNEL(snugfit_multiply_int8, int8_t)
