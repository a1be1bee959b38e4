// A complete search, for parts of a few groups.
#pragma once

#include "common/budget.h"
#include "common/instance.h"

namespace snugfit {

// Replaces `best` with any placement of `order` that scores better. Returns true if the search
// ended within the budget, which proves `best` optimal. Large groups should come first. Unless
// `only` is kNoPool, they all lie in that pool and stay there.
bool SolveExactly(const Instance &instance, const Groups &order, PoolId only, Slots &best,
                  Budget &budget);

}  // namespace snugfit
