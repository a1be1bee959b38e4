#include "reduction/fold.h"

SNUGFIT_FOLDING_KERNEL(snugfit_fold_maximum_or_nan_float32, SNUGFIT_OF_FLOAT32,
                       SNUGFIT_BY_MAXIMUM_OR_NAN)
