#include "reduction/along.h"

SNUGFIT_ALONG_KERNEL(snugfit_line_sum_float32, SNUGFIT_OF_FLOAT32, SNUGFIT_BY_SUM)
