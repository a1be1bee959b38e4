#include "normalization/softmax_bytes.h"

SNUGFIT_PAIR_SOFTMAX_KERNEL(snugfit_pair_softmax_uint8, SNUGFIT_OF_UINT8)
