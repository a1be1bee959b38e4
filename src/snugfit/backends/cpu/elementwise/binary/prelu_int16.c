#include "elementwise/pair_quantized.h"

SNUGFIT_PRELU_KERNEL(snugfit_prelu_int16, int16_t)
