#include "ranking/rank.h"

SNUGFIT_RANK_KERNEL(snugfit_rank_int8, SNUGFIT_OF_INT8)
