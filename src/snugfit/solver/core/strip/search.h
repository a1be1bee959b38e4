// The anytime search for a strip: greedy passes, and rounds in which several lanes search apart
// for a fixed amount of work and then pool what they found.
#pragma once

#include <functional>

#include "common/controls.h"
#include "strip/strip.h"

namespace snugfit {

struct Stacking {
  Bases bases;
  Bytes height = kUnlimited;
  Bytes lower_bound = 0;  // Proved, by the loads or by a search that ran to its end.
};

struct StripGoal {
  Bytes enough;                                  // Nothing is gained below this height.
  Bytes capacity;                                // Nothing is of use above this one.
  std::function<void(const Stacking &)> report;  // Hears of every advance.
};

// `start` is a valid placement. It may be empty if no block is fixed.
Stacking SearchStrip(const Strip &strip, Bases start, const StripGoal &goal,
                     const Controls &controls, Budget &budget);

}  // namespace snugfit
