#include "elementwise/conversion.h"

SNUGFIT_RESCALING_KERNEL(snugfit_rescale_int16_to_int16, int16_t, int16_t)
