/* A depthwise convolution of int16 values, for four channels or more. */
#include "weighted/tiled/int16.h"

SNUGFIT_INT16_KERNEL(snugfit_depthwise_int16, SNUGFIT_INT16_TILE, SNUGFIT_BLOCK, 1, snugfit_s32v,
                     snugfit_int16_own, snugfit_finish_int16)
