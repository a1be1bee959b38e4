#include "elementwise/divide_plain.h"

SNUGFIT_PLAIN_DIVISION_KERNEL(snugfit_divide_plain_uint32, uint32_t, uint32_t)
