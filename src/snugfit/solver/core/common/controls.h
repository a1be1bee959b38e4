// How long and how wide a search runs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "common/budget.h"

namespace snugfit {

// If only a fit is wanted and none exists, this much goes into saying what capacity would do.
constexpr Work kWorkWhenHopeless = 100'000'000;

constexpr double kWorkPerEffort = 9'000'000;

struct Controls {
  std::optional<double> seconds;
  double effort = 1;
  std::uint64_t seed = 0;
  int threads = 1;
  bool stop_at_fit = false;  // Whether any placement within the capacities will do.
  Monitor monitor;
  double effort_spent = 0;  // `Search` leaves this when it returns.

  // The part that follows the problem's size pays for the greedy passes, and does not scale.
  Budget BudgetFor(std::size_t buffers) const {
    constexpr Work kWorkPerBuffer = 2'500;
    const auto scaled = static_cast<Work>(std::min(effort * kWorkPerEffort, 1e18));
    return Budget(scaled + kWorkPerBuffer * static_cast<Work>(buffers), seconds, &monitor);
  }
};

}  // namespace snugfit
