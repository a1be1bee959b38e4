#include "reduction/along.h"

SNUGFIT_ALONG_KERNEL(snugfit_line_sum_uint8, SNUGFIT_OF_UINT8, SNUGFIT_BY_SUM)
