#include "signal/overlap_add.h"

SNUGFIT_OVERLAP_ADD_KERNEL(snugfit_overlap_add_int16, int16_t,
                           snugfit_saturate_s16_s32(snugfit_add_s32(x, y)))
