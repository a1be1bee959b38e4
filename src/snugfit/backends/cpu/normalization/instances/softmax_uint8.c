#include "normalization/softmax_bytes.h"

SNUGFIT_SOFTMAX_KERNEL(snugfit_softmax_uint8, SNUGFIT_OF_UINT8, SNUGFIT_OF_UINT8)
