#include "ranking/detect.h"

SNUGFIT_DETECT_KERNEL(snugfit_detect_int16, SNUGFIT_OF_INT16)
