#include "elementwise/pair_float32.h"

SNUGFIT_REAL_FORMULA(snugfit_subtract_float32, snugfit_sub_f32(x, y))
