/* A convolution of float32, whose groups have four channels or more. */
#include "weighted/tiled/reals.h"

SNUGFIT_REAL_KERNEL(snugfit_convolution_float32, 0, snugfit_real_shared, snugfit_real_finish)
