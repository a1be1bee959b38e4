#include "elementwise/pair_quantized.h"

SNUGFIT_PRELU_KERNEL(snugfit_prelu_int8, int8_t)
