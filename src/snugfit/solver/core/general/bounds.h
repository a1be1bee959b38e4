// Sizes that no placement can go below.
#pragma once

#include <optional>
#include <vector>

#include "common/instance.h"

namespace snugfit {

// Pieces that need `bytes` between them: those live at `time` or, with no time, a set in which
// all conflict or all are tied.
struct Peak {
  Bytes bytes = 0;
  std::optional<Time> time;
  std::vector<PieceId> pieces;
};

// The groups of `part` that can go nowhere but in `pool`.
Groups ConfinedTo(const Instance &instance, const Part &part, PoolId pool);

// The highest peak found among `groups`. If they all go in one pool, its padding counts too;
// with kNoPool, the peak bounds the sum of whatever pools they go in.
Peak HighestPeak(const Instance &instance, const Groups &groups, PoolId pool = kNoPool);

// A bound on `pool`'s size while the other pools of `part` keep to their capacities.
Bytes LeastSize(const Instance &instance, const Part &part, PoolId pool);

// A bound on the sum of all pools' sizes.
Bytes LeastTotal(const Instance &instance);

// Whether the bounds alone show that nothing fits.
bool ExceedsCapacities(const Instance &instance, const Part &part);

}  // namespace snugfit
