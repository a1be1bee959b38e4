#include "reduction/fold.h"

SNUGFIT_FOLDING_KERNEL(snugfit_fold_short_sum_int8, SNUGFIT_OF_INT8, SNUGFIT_BY_SHORT_SUM)
