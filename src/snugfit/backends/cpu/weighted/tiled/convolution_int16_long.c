/* As convolution_int16_dots.c, for products that may add up to more than int32 holds. */
#include "weighted/tiled/int16.h"

SNUGFIT_INT16_LONG_KERNEL(snugfit_convolution_int16_long, SNUGFIT_PAIR, snugfit_int16_long_dots)
