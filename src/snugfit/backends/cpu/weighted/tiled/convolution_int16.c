/* A convolution of int16 values, whose groups have four channels or more. */
#include "weighted/tiled/int16.h"

SNUGFIT_INT16_KERNEL(snugfit_convolution_int16, 0, snugfit_int16_shared)
