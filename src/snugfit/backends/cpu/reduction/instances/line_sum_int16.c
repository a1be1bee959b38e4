#include "reduction/along.h"

SNUGFIT_ALONG_KERNEL(snugfit_line_sum_int16, SNUGFIT_OF_INT16, SNUGFIT_BY_SUM)
