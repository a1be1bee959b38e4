#include "normalization/log_softmax_bytes.h"

SNUGFIT_LOG_SOFTMAX_KERNEL(snugfit_log_softmax_int8, SNUGFIT_OF_INT8)
