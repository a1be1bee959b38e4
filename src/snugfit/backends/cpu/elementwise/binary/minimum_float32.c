#include "elementwise/pair_float32.h"

SNUGFIT_REAL_EXTREME(snugfit_minimum_float32, snugfit_if_less_f32(x, y, x, y))
