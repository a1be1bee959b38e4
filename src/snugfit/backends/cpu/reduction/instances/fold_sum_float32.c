#include "reduction/fold.h"

SNUGFIT_FOLDING_KERNEL(snugfit_fold_sum_float32, SNUGFIT_OF_FLOAT32, SNUGFIT_BY_SUM)
