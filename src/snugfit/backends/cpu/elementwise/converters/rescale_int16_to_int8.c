#include "elementwise/conversion.h"

SNUGFIT_RESCALING_KERNEL(snugfit_rescale_int16_to_int8, int16_t, int8_t)
