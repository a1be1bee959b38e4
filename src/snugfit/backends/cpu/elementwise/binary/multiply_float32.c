#include "elementwise/pair_float32.h"

SNUGFIT_REAL_FORMULA(snugfit_multiply_float32, snugfit_mul_f32(x, y))
