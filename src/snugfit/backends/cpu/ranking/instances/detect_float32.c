#include "ranking/detect.h"

SNUGFIT_DETECT_KERNEL(snugfit_detect_float32, SNUGFIT_OF_FLOAT32)
