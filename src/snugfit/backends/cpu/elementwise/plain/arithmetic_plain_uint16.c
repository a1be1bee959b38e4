#include "elementwise/arithmetic_plain.h"

SNUGFIT_PLAIN_ARITHMETIC_KERNEL(snugfit_arithmetic_plain_uint16, uint16_t, uint32_t)
