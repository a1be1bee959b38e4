// The algorithms that users choose by name.
#pragma once

#include <optional>

#include "instance.h"

namespace snugfit {

// Swaps groups in the size order, near the top of a pool, and keeps the best placement seen.
Placement HillClimb(const Instance &instance, std::optional<double> seconds);

// Runs the greedy portfolio, then improves on its best until a bound or the budget stops it.
Placement Search(const Instance &instance, std::optional<double> seconds);

}  // namespace snugfit
