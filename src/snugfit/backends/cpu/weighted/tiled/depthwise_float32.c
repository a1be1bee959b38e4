/* A depthwise convolution of float32, for four channels or more. */
#include "weighted/tiled/reals.h"

SNUGFIT_REAL_KERNEL(snugfit_depthwise_float32, 1, snugfit_real_own, snugfit_real_finish)
