#include "reduction/arg_lanes.h"

SNUGFIT_ARG_KERNEL(snugfit_arg_int8, SNUGFIT_OF_INT8)
