#include "elementwise/divide_plain.h"

SNUGFIT_PLAIN_DIVISION_KERNEL(snugfit_divide_plain_uint64, uint64_t, uint64_t)
