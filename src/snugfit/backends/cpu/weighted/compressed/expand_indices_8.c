#include "weighted/compressed/indices.h"

SNUGFIT_EXPAND_INDICES(snugfit_expand_indices_8, uint8_t)
