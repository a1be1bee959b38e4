#include "reduction/along.h"

SNUGFIT_ALONG_KERNEL(snugfit_line_sum_int8, SNUGFIT_OF_INT8, SNUGFIT_BY_SUM)
