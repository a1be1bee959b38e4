#include "reduction/small_pool.h"

SNUGFIT_SMALL_POOL_KERNEL(snugfit_small_sum_float32, SNUGFIT_OF_FLOAT32, SNUGFIT_BY_SUM)
