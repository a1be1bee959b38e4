#include "reduction/small_pool.h"

SNUGFIT_SMALL_POOL_KERNEL(snugfit_small_maximum_int8, SNUGFIT_OF_INT8, SNUGFIT_BY_MAXIMUM)
