#include "elementwise/conversion.h"

SNUGFIT_RESCALING_KERNEL(snugfit_rescale_int8_to_int16, int8_t, int16_t)
