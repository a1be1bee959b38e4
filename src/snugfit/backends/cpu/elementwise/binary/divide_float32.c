#include "elementwise/pair_float32.h"

/* The vectors have no division that takes every divisor. */
SNUGFIT_REAL_PAIR_KERNEL(snugfit_divide_float32, for (; count > 0; --count) *to++ = *a++ / *b++)
