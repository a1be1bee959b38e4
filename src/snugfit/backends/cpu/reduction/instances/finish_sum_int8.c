#include "reduction/conclusion.h"

SNUGFIT_FINISHING_KERNEL(snugfit_finish_sum_int8, SNUGFIT_OF_INT8)
