#include "normalization/normalize_bytes.h"

SNUGFIT_NORMALIZING_KERNEL(snugfit_normalize_int8, SNUGFIT_OF_INT8)
