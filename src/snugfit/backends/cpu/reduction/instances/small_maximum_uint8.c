#include "reduction/small_pool.h"

SNUGFIT_SMALL_POOL_KERNEL(snugfit_small_maximum_uint8, SNUGFIT_OF_UINT8, SNUGFIT_BY_MAXIMUM)
