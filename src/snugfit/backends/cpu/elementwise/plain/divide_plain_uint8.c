#include "elementwise/divide_plain.h"

SNUGFIT_PLAIN_DIVISION_KERNEL(snugfit_divide_plain_uint8, uint8_t, uint32_t)
