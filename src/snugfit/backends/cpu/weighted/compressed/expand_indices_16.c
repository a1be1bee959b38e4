#include "weighted/compressed/indices.h"

SNUGFIT_EXPAND_INDICES(snugfit_expand_indices_16, uint16_t)
