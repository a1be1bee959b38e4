#include "ranking/rank.h"

SNUGFIT_RANK_KERNEL(snugfit_rank_int16, SNUGFIT_OF_INT16)
