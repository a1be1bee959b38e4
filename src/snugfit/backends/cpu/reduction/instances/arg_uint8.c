#include "reduction/arg_lanes.h"

SNUGFIT_ARG_KERNEL(snugfit_arg_uint8, SNUGFIT_OF_UINT8)
