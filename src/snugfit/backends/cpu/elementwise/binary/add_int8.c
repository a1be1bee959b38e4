#include "elementwise/pair_quantized.h"

SNUGFIT_ADDING_KERNEL(snugfit_add_int8, int8_t)
