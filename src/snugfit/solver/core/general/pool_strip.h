// Restates the groups of one pool as a strip.
#pragma once

#include <optional>

#include "common/instance.h"
#include "strip/strip.h"

namespace snugfit {

// A group becomes the block that encloses it, and overlaps go unused. So whatever places the strip
// also places the groups, but only a `faithful` strip can show what is impossible for them.
struct PoolStrip {
  Strip strip;
  Groups groups;  // By block. Groups that conflict with nothing are left out.
  bool faithful = true;
};

// Nothing, if there are too many groups with listed conflicts.
std::optional<PoolStrip> AsStrip(const Instance &instance, const Groups &groups, PoolId pool);

}  // namespace snugfit
