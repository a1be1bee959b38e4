#include "reduction/along.h"

SNUGFIT_ALONG_KERNEL(snugfit_line_maximum_or_nan_float32, SNUGFIT_OF_FLOAT32,
                     SNUGFIT_BY_MAXIMUM_OR_NAN)
