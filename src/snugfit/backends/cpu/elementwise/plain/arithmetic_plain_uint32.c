#include "elementwise/arithmetic_plain.h"

SNUGFIT_PLAIN_ARITHMETIC_KERNEL(snugfit_arithmetic_plain_uint32, uint32_t, uint32_t)
