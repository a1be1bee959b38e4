/* A convolution of int16 values, whose groups have four channels or more. */
#include "weighted/tiled/int16.h"

SNUGFIT_INT16_KERNEL(snugfit_convolution_int16, SNUGFIT_INT16_TILE, SNUGFIT_BLOCK, 0, snugfit_s32v,
                     snugfit_int16_shared, snugfit_finish_int16)
