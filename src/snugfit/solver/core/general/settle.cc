#include "general/settle.h"

#include <algorithm>
#include <functional>

#include "general/layout.h"

namespace snugfit {

Slots Compacted(const Instance &instance, Groups groups, const Slots &slots, Budget &budget) {
  std::stable_sort(groups.begin(), groups.end(),
                   [&](GroupId one, GroupId other) { return slots[one].base < slots[other].base; });
  Layout layout(instance, groups, budget);
  for (GroupId id : groups) {
    const Choice &choice = *instance.groups[id].ChoiceOf(slots[id].pool);
    layout.Place(id, {choice.pool, layout.LowestBase(id, choice)});
  }
  // A group of ties can sink into the place of something that lay between its pieces.
  const std::vector<Bytes> before = Score(instance, groups, slots).sizes;
  const std::vector<Bytes> after = Score(instance, groups, layout.slots()).sizes;
  const bool no_worse = std::equal(after.begin(), after.end(), before.begin(), std::less_equal<>());
  return no_worse ? layout.slots() : slots;
}

Slots Promoted(const Instance &instance, const Groups &order, Slots slots, Budget &budget) {
  for (bool moved = true; moved;) {
    moved = false;
    slots = Compacted(instance, order, slots, budget);
    // What a group leaves behind counts as taken until the next round.
    Layout layout(instance, order, budget);
    for (GroupId id : order) layout.Place(id, slots[id]);
    for (GroupId id : order) {
      const Group &group = instance.groups[id];
      for (const Choice &choice : group.choices) {
        if (choice.pool == slots[id].pool) break;
        const Slot slot{choice.pool, layout.LowestBase(id, choice)};
        if (slot.base + group.extent > instance.capacities[choice.pool]) continue;
        layout.Place(id, slots[id] = slot);
        moved = true;
        break;
      }
    }
  }
  return slots;
}

}  // namespace snugfit
