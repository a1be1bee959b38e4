#include "elementwise/conversion.h"

SNUGFIT_QUANTIZING_KERNEL(snugfit_quantize_int16, int16_t)
