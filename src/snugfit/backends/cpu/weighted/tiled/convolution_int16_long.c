/* As convolution_int16_dots.c, for products that may add up to more than int32 holds. */
#include "weighted/tiled/int16.h"

SNUGFIT_INT16_DOTS_KERNEL(snugfit_convolution_int16_long, int64_t, snugfit_int16_long_dots,
                          snugfit_finish_int16_long)
