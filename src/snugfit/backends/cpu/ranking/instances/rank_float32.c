#include "ranking/rank.h"

SNUGFIT_RANK_KERNEL(snugfit_rank_float32, SNUGFIT_OF_FLOAT32)
