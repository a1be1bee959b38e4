#include "reduction/arg_lanes.h"

SNUGFIT_ARG_KERNEL(snugfit_arg_float32, SNUGFIT_OF_FLOAT32)
