#include "weighted/compressed/indices.h"

SNUGFIT_EXPAND_INDICES(snugfit_expand_indices_32, uint32_t)
