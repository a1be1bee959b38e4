#include "reduction/fold.h"

SNUGFIT_FOLDING_KERNEL(snugfit_fold_sum_int16, SNUGFIT_OF_INT16, SNUGFIT_BY_SUM)
