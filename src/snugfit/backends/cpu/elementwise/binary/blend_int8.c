#include "elementwise/pair_quantized.h"

SNUGFIT_BLENDING_KERNEL(snugfit_blend_int8, int8_t)
