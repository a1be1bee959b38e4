/* The sum of the squares of each complex number's parts. */
#include "common/runs.h"

SNUGFIT_UNARY_KERNEL(snugfit_complex_power, int32_t unused, float, float,
                     for (; count > 0; --count, a += 2) *to++ = a[0] * a[0] + a[1] * a[1])
