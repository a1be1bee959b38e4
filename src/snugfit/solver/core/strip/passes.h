// The portfolio of greedy passes over a strip whose blocks are free to move.
#pragma once

#include <optional>

#include "common/budget.h"
#include "strip/strip.h"

namespace snugfit {

constexpr int kGreedyPasses = 24;

// Nothing, if the budget ends first. Pass 0 takes near-linear time on any strip.
std::optional<Bases> GreedyPass(const Strip &strip, int number, Budget &budget);

}  // namespace snugfit
