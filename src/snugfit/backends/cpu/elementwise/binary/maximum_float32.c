#include "elementwise/pair_float32.h"

SNUGFIT_REAL_EXTREME(snugfit_maximum_float32, snugfit_if_less_f32(y, x, x, y))
