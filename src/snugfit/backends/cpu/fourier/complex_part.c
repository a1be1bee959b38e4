/* The real or the imaginary part of each complex number. */
#include "common/runs.h"

SNUGFIT_UNARY_KERNEL(snugfit_complex_part, int32_t imaginary, float, float,
                     for (const int32_t part = p->imaginary; count > 0;
                          --count, a += 2) *to++ = a[part])
