#include "elementwise/divide_plain.h"

SNUGFIT_PLAIN_DIVISION_KERNEL(snugfit_divide_plain_uint16, uint16_t, uint32_t)
