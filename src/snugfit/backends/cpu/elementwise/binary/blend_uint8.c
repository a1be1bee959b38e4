#include "elementwise/pair_quantized.h"

SNUGFIT_BLENDING_KERNEL(snugfit_blend_uint8, uint8_t)
