#include "elementwise/conversion.h"

SNUGFIT_DEQUANTIZING_KERNEL(snugfit_dequantize_uint8, uint8_t)
