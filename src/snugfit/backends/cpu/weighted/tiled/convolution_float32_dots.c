/* Any convolution of float32, a channel at a time. */
#include "weighted/tiled/reals.h"

SNUGFIT_REAL_KERNEL(snugfit_convolution_float32_dots, 1, 0, snugfit_real_dots, snugfit_real_finish)
