#include "elementwise/arithmetic_plain.h"

SNUGFIT_PLAIN_ARITHMETIC_KERNEL(snugfit_arithmetic_plain_uint64, uint64_t, uint64_t)
