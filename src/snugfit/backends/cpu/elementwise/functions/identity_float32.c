#include "elementwise/function_float32.h"

SNUGFIT_FUNCTION_KERNEL(snugfit_identity_float32, snugfit_limit_run(&p->limits, a, to, count))
