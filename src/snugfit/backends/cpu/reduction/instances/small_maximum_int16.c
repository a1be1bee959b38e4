#include "reduction/small_pool.h"

SNUGFIT_SMALL_POOL_KERNEL(snugfit_small_maximum_int16, SNUGFIT_OF_INT16, SNUGFIT_BY_MAXIMUM)
