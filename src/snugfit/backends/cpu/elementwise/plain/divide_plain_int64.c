#include "elementwise/divide_plain.h"

SNUGFIT_PLAIN_DIVISION_KERNEL(snugfit_divide_plain_int64, int64_t, uint64_t)
