#include "elementwise/conversion.h"

SNUGFIT_DEQUANTIZING_KERNEL(snugfit_dequantize_int8, int8_t)
