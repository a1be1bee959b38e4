#include "reduction/along.h"

SNUGFIT_ALONG_KERNEL(snugfit_line_maximum_int8, SNUGFIT_OF_INT8, SNUGFIT_BY_MAXIMUM)
