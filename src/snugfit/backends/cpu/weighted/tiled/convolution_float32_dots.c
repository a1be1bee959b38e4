/* Any convolution of float32, a channel at a time. */
#include "weighted/tiled/reals.h"

SNUGFIT_REAL_DOTS_KERNEL(snugfit_convolution_float32_dots, snugfit_real_dots, snugfit_real_finish)
