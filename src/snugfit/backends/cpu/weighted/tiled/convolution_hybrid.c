/* A convolution of float32 values with int8 weights, whose groups have four channels or more. */
#include "weighted/tiled/reals.h"

SNUGFIT_REAL_KERNEL(snugfit_convolution_hybrid, 0, snugfit_hybrid_shared, snugfit_hybrid_finish)
