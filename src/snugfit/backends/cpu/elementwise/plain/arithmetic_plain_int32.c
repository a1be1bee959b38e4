#include "elementwise/arithmetic_plain.h"

SNUGFIT_PLAIN_ARITHMETIC_KERNEL(snugfit_arithmetic_plain_int32, int32_t, uint32_t)
