#include "ranking/rank.h"

SNUGFIT_RANK_KERNEL(snugfit_rank_plain, SNUGFIT_OF_PLAIN)
