// Runs tasks side by side. Tasks share nothing that changes and each has its own allowance, so the
// outcome does not depend on the number of threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "common/budget.h"

namespace snugfit {

// Calls `task(index, allowance)` for each index below `count`, and charges `budget` for them all.
template <typename Task>
void InParallel(int count, int threads, Work allowance, Budget &budget, const Task &task) {
  std::atomic<int> next{0};
  std::atomic<Work> spent{0};
  const auto serve = [&] {
    for (int index = next++; index < count; index = next++) {
      Budget own = budget.Fork(allowance);
      task(index, own);
      spent += own.spent();
    }
  };
  std::vector<std::future<void>> helpers;
  for (int thread = 1; thread < std::min(threads, count); ++thread) {
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, serve));
  }
  serve();
  for (auto &helper : helpers) helper.get();
  budget.Spend(spent);
}

}  // namespace snugfit
