#include "elementwise/conversion.h"

SNUGFIT_DEQUANTIZING_KERNEL(snugfit_dequantize_int16, int16_t)
