#include "algorithms.h"
#include "greedy.h"

namespace snugfit {

Placement Search(const Instance &instance, std::optional<double> seconds) {
  Budget budget(10'000'000, seconds);
  const Orders orders(instance);
  Placement placement{Slots(instance.groups.size())};
  for (const Part &part : instance.parts) {
    Slots best = FirstFit(instance, orders.By({Key::kSize, Key::kConflicts}, part.groups), budget);
    const auto consider = [&](const Slots &slots) {
      if (Score(instance, part.groups, slots) < Score(instance, part.groups, best)) best = slots;
    };
    for (Key key : {Key::kSavingPerByte, Key::kConflicts, Key::kArea, Key::kStart, Key::kEnd}) {
      const Groups order = orders.By({key, Key::kSize}, part.groups);
      consider(FirstFit(instance, order, budget));
      Budget share = budget.Share(1, 8);
      if (const auto slots = BottomUp(instance, order, share)) consider(*slots);
    }
    for (GroupId group : part.groups) placement.slots[group] = best[group];
  }
  return placement;
}

}  // namespace snugfit
