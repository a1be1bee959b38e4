#include "ranking/detect.h"

SNUGFIT_DETECT_KERNEL(snugfit_detect_int8, SNUGFIT_OF_INT8)
