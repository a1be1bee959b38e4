#include "reduction/fold.h"

SNUGFIT_FOLDING_KERNEL(snugfit_fold_maximum_int8, SNUGFIT_OF_INT8, SNUGFIT_BY_MAXIMUM)
