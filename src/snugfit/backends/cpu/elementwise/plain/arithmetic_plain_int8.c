#include "elementwise/arithmetic_plain.h"

SNUGFIT_PLAIN_ARITHMETIC_KERNEL(snugfit_arithmetic_plain_int8, int8_t, uint32_t)
