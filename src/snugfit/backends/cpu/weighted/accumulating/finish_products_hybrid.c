/* Turns the sums of accumulate_products_hybrid.c into results. */
#include "weighted/accumulating/real_sums.h"

SNUGFIT_FINISH_REALS_KERNEL(snugfit_finish_products_hybrid, 1)
