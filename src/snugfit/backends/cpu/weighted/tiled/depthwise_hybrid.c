/* A depthwise convolution of float32 values with int8 weights, for four channels or more. */
#include "weighted/tiled/reals.h"

SNUGFIT_REAL_KERNEL(snugfit_depthwise_hybrid, 1, snugfit_hybrid_own, snugfit_hybrid_finish)
