#include "reduction/along.h"

SNUGFIT_ALONG_KERNEL(snugfit_line_maximum_uint8, SNUGFIT_OF_UINT8, SNUGFIT_BY_MAXIMUM)
