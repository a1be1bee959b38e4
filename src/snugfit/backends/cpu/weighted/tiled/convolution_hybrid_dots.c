/* Any convolution of float32 values with int8 weights, a channel at a time. */
#include "weighted/tiled/reals.h"

SNUGFIT_REAL_DOTS_KERNEL(snugfit_convolution_hybrid_dots, snugfit_hybrid_dots,
                         snugfit_hybrid_finish)
