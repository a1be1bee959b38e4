#include "elementwise/pair_float32.h"

SNUGFIT_REAL_FORMULA(snugfit_add_float32, snugfit_add_f32(x, y))
