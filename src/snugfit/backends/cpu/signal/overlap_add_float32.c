#include "signal/overlap_add.h"

SNUGFIT_OVERLAP_ADD_KERNEL(snugfit_overlap_add_float32, float, snugfit_add_f32(x, y))
