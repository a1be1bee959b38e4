#include "normalization/softmax_bytes.h"

SNUGFIT_SHORT_SOFTMAX_KERNEL(snugfit_short_softmax_uint8, SNUGFIT_OF_UINT8)
