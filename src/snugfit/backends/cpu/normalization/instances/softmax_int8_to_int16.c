#include "normalization/softmax_bytes.h"

SNUGFIT_SOFTMAX_KERNEL(snugfit_softmax_int8_to_int16, SNUGFIT_OF_INT8, SNUGFIT_OF_INT16)
