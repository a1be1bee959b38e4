// The algorithms that users choose by name.
#pragma once

#include "common/controls.h"
#include "common/instance.h"

namespace snugfit {

// Swaps groups in the size order, near the top of a pool, and keeps the best placement seen.
Placement HillClimb(const Instance &instance, Controls &controls);

// Runs the greedy portfolio, then improves on its best until a bound or the budget stops it.
Placement Search(const Instance &instance, Controls &controls);

// Whether the bounds or the search show, within the budget, that `part` cannot fit.
bool ProvesImpossible(const Instance &instance, const Part &part, const Controls &controls,
                      Budget &budget);

}  // namespace snugfit
