#include "elementwise/pair_float32.h"

SNUGFIT_REAL_FORMULA(snugfit_squared_difference_float32,
                     snugfit_mul_f32(snugfit_sub_f32(x, y), snugfit_sub_f32(x, y)))
