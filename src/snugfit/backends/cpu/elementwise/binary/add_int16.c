#include "elementwise/pair_quantized.h"

SNUGFIT_ADDING_KERNEL(snugfit_add_int16, int16_t)
