#include "elementwise/pair_float32.h"

SNUGFIT_REAL_FORMULA(snugfit_prelu_float32,
                     snugfit_if_less_f32(x, snugfit_splat_f32(0.0f), snugfit_mul_f32(x, y), x))
