// Tidies a complete placement without searching.
#pragma once

#include "common/budget.h"
#include "common/instance.h"

namespace snugfit {

// Lets every group sink in its pool. No pool grows.
Slots Compacted(const Instance &instance, Groups groups, const Slots &slots, Budget &budget);

// Moves groups, the first in `order` first, to pools they prefer, until none has room there.
Slots Promoted(const Instance &instance, const Groups &order, Slots slots, Budget &budget);

}  // namespace snugfit
