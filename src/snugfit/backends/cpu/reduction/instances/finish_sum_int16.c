#include "reduction/conclusion.h"

SNUGFIT_FINISHING_KERNEL(snugfit_finish_sum_int16, SNUGFIT_OF_INT16)
