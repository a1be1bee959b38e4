// The two greedy families, for strips whose blocks are free to move. Both take a block to be live
// throughout its hull, and give up if the budget ends.
#pragma once

#include <optional>

#include "budget.h"
#include "strip.h"

namespace snugfit {

// Gives each block in turn the lowest free base.
std::optional<Bases> FirstFit(const Strip &strip, const Blocks &order, Budget &budget);

// Fills valleys of the skyline, each with the first block in `order` that lies within it.
std::optional<Bases> FillValleys(const Strip &strip, const Blocks &order, Budget &budget);

}  // namespace snugfit
