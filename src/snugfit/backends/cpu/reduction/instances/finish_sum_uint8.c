#include "reduction/conclusion.h"

SNUGFIT_FINISHING_KERNEL(snugfit_finish_sum_uint8, SNUGFIT_OF_UINT8)
