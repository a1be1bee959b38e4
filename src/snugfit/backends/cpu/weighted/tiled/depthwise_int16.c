/* A depthwise convolution of int16 values, for four channels or more. */
#include "weighted/tiled/int16.h"

SNUGFIT_INT16_KERNEL(snugfit_depthwise_int16, 1, snugfit_int16_own)
