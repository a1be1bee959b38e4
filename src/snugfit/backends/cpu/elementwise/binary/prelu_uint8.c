#include "elementwise/pair_quantized.h"

SNUGFIT_PRELU_KERNEL(snugfit_prelu_uint8, uint8_t)
