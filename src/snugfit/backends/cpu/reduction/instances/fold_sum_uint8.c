#include "reduction/fold.h"

SNUGFIT_FOLDING_KERNEL(snugfit_fold_sum_uint8, SNUGFIT_OF_UINT8, SNUGFIT_BY_SUM)
