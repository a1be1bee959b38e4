/* A convolution of int16 values, two channels at a time. */
#include "weighted/tiled/int16.h"

SNUGFIT_INT16_DOTS_KERNEL(snugfit_convolution_int16_dots)
