#include "normalization/normalize_bytes.h"

SNUGFIT_NORMALIZING_KERNEL(snugfit_normalize_uint8, SNUGFIT_OF_UINT8)
