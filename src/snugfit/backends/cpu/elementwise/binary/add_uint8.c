#include "elementwise/pair_quantized.h"

SNUGFIT_ADDING_KERNEL(snugfit_add_uint8, uint8_t)
