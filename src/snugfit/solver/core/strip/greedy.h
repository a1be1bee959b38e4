// The two greedy families, for strips whose blocks are free to move. Both take a block to be live
// throughout its hull, and give up if the budget ends.
#pragma once

#include <optional>

#include "common/budget.h"
#include "strip/strip.h"

namespace snugfit {

// Sorts as a block's rank in an order does, and names the block without a look-up far away.
using Ticket = std::int64_t;
inline Ticket TicketOf(int rank, BlockId id) { return Ticket{rank} << 32 | id; }
inline BlockId HolderOf(Ticket ticket) { return static_cast<BlockId>(ticket & 0xffffffff); }

// Gives each block in turn the lowest free base.
std::optional<Bases> FirstFit(const Strip &strip, const Blocks &order, Budget &budget);

// Fills valleys of the skyline, each with the first block in `order` that lies within it.
std::optional<Bases> FillValleys(const Strip &strip, const Blocks &order, Budget &budget);

}  // namespace snugfit
