#include "elementwise/conversion.h"

/* For uint8 too, since only the low bits are stored. */
SNUGFIT_QUANTIZING_KERNEL(snugfit_quantize_bytes, int8_t)
