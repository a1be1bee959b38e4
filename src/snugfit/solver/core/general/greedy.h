// The two greedy families, and the orders that drive them.
#pragma once

#include <array>
#include <optional>

#include "common/budget.h"
#include "common/instance.h"

namespace snugfit {

// What comes first in an order. Later keys, and at last the higher group number, break ties.
enum class Key {
  kSize,
  kConflicts,
  kDuration,
  kArea,
  kStart,
  kEnd,
  kAlignment,
  kSavingPerByte,
  kOverlapsAbove,  // So that what an overlap wants lower is placed first.
  kCount,
};

class Orders {
 public:
  explicit Orders(const Instance &instance);

  Groups By(const std::vector<Key> &keys, Groups groups) const;

 private:
  // For each group, its value under each key. The highest comes first.
  std::vector<std::array<double, static_cast<int>(Key::kCount)>> values_;
};

// Gives each group in turn the lowest free base in its first pool with room.
Slots FirstFit(const Instance &instance, const Groups &order, Budget &budget);

// Always places the group that can sit lowest, and among those the first in `order`. This takes a
// step for each conflicting pair, so it gives up when the budget ends.
std::optional<Slots> BottomUp(const Instance &instance, const Groups &order, Budget &budget);

}  // namespace snugfit
