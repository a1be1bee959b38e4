#include "reduction/arg_lanes.h"

SNUGFIT_ARG_KERNEL(snugfit_arg_int16, SNUGFIT_OF_INT16)
