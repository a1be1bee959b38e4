#include "ranking/rank.h"

SNUGFIT_RANK_KERNEL(snugfit_rank_uint8, SNUGFIT_OF_UINT8)
