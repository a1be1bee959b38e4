// A complete search, for parts of a few groups.
#pragma once

#include "budget.h"
#include "instance.h"

namespace snugfit {

// Replaces `best` with any placement of `order` that scores better. Returns true if the search
// ended within the budget, which proves `best` optimal. Large groups should come first.
bool SolveExactly(const Instance &instance, const Groups &order, Slots &best, Budget &budget);

}  // namespace snugfit
