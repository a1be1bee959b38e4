/* Any convolution of int16 values with int16 weights, a channel at a time. */
#include "weighted/tiled/int16.h"

SNUGFIT_INT16_LONG_KERNEL(snugfit_convolution_int16_halves, 1, snugfit_int16_halves_dots)
