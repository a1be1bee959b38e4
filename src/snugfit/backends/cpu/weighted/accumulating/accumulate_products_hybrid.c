/* Adds pieces of one long float32 vector, times int8 weights, to a layer's sums. */
#include "weighted/accumulating/real_sums.h"

SNUGFIT_ACCUMULATE_REALS_KERNEL(snugfit_accumulate_products_hybrid, 1)
