#include "ranking/detect.h"

SNUGFIT_DETECT_KERNEL(snugfit_detect_uint8, SNUGFIT_OF_UINT8)
