#include "general/repair.h"

#include <algorithm>
#include <tuple>

namespace snugfit {
namespace {

// The largest group starts this much heavier than the smallest; each turn left out adds one.
constexpr std::int64_t kWeightOfLargest = 100;
// A ruin lifts up to 2, 4, ... or 2^kRuinScales groups around a centre, and often takes another.
constexpr int kRuinScales = 6;
constexpr int kAnotherCentrePercent = 60;
constexpr Work kWorkPerMove = 20;
constexpr Work kWorkPerLift = 10;
constexpr Work kWorkToSortRange = 3;

Bytes LowestOutside(std::vector<Range> &banned, const Choice &choice) {
  std::sort(banned.begin(), banned.end(),
            [](Range one, Range other) { return one.start < other.start; });
  Bytes base = choice.residue;
  for (Range range : banned) {
    if (range.start > base) break;
    if (range.end > base) base = choice.AlignUp(range.end);
  }
  return base;
}

Bytes HighestOutside(std::vector<Range> &banned, const Choice &choice, Bytes highest) {
  std::sort(banned.begin(), banned.end(),
            [](Range one, Range other) { return one.end > other.end; });
  Bytes base = choice.AlignDown(highest);
  for (Range range : banned) {
    if (range.end <= base) break;
    if (range.start <= base) base = choice.AlignDown(range.start - 1);
  }
  return base;
}

}  // namespace

Repair::Repair(const Instance &instance, const Groups &groups, Random random)
    : instance_(instance), groups_(groups), neighbours_(instance, groups), random_(random) {}

void Repair::Start(const Slots &slots, Freedom freedom) {
  start_ = slots_ = slots;
  freedom_ = freedom;
  left_out_.clear();
  Bytes largest = 0;
  for (GroupId id : groups_) largest = std::max(largest, instance_.groups[id].extent);
  const Bytes unit = largest / kWeightOfLargest + 1;
  weights_.resize(slots.size());
  for (GroupId id : groups_) weights_[id] = 1 + instance_.groups[id].extent / unit;
}

bool Repair::Fit(const std::vector<Bytes> &limits, Budget &budget) {
  limits_ = limits;
  budget.Spend(groups_.size());
  for (GroupId id : groups_) {
    Slot &slot = slots_[id];
    if (slot.pool != kNoPool && slot.base + instance_.groups[id].extent > limits[slot.pool]) {
      slot = {};
      left_out_.push_back(id);
    }
  }
  while (!left_out_.empty() && !budget.Exhausted()) {
    std::swap(left_out_[random_.Below(left_out_.size())], left_out_.back());
    const GroupId seed = left_out_.back();
    left_out_.pop_back();
    ++weights_[seed];
    Move(seed, budget);
  }
  return left_out_.empty();
}

void Repair::Cheapen(const std::vector<Bytes> &limits, Budget &budget) {
  limits_ = limits;
  Budget stint = budget.Stint();
  while (!stint.Exhausted()) {
    Groups dear;
    for (GroupId id : groups_) {
      if (PriceOf(id, slots_[id]) > instance_.groups[id].choices.front().price) dear.push_back(id);
    }
    if (dear.empty()) return;
    stint.Spend(groups_.size());
    random_.Shuffle(dear);
    for (GroupId id : dear) {
      if (!stint.Exhausted() && Move(id, stint) > 0) stint = budget.Stint();
    }
  }
}

// Of all that are lifted, only the seed can have been left out. Returns the price saved.
Price Repair::Move(GroupId seed, Budget &budget) {
  budget.Spend(kWorkPerMove);
  std::int64_t weight_to_spare = slots_[seed].pool == kNoPool ? weights_[seed] : 0;
  Price saving = 0;
  Ruin(seed, budget);
  Reorder();
  for (const Lifted &each : lifted_) {
    const Slot slot = slots_[each.group] = FindSlot(each.group, budget);
    saving += PriceOf(each.group, each.slot) - PriceOf(each.group, slot);
    if (slot.pool == kNoPool) weight_to_spare -= weights_[each.group];
    if (weight_to_spare < 0) break;
  }
  const bool stands = weight_to_spare > 0 || (weight_to_spare == 0 && saving >= 0);
  for (const Lifted &each : lifted_) {
    if (!stands) slots_[each.group] = each.slot;
    if (slots_[each.group].pool == kNoPool) left_out_.push_back(each.group);
  }
  return stands ? saving : 0;
}

void Repair::Ruin(GroupId seed, Budget &budget) {
  lifted_.clear();
  Lift(seed);
  do {
    LiftBand(random_.Pick(lifted_).group, budget);
  } while (random_.Percent(kAnotherCentrePercent));
}

// Lifts the neighbours of `centre` that lie nearest to one address, which opens a single wide gap.
void Repair::LiftBand(GroupId centre, Budget &budget) {
  const PoolId pool = freedom_ == Freedom::kSamePool
                          ? start_[centre].pool
                          : random_.Pick(instance_.groups[centre].choices).pool;
  nearest_.clear();
  Bytes top = 0;
  for (const Rule &rule : neighbours_.Of(centre, budget)) {
    if (slots_[rule.other].pool != pool || instance_.groups[rule.other].fixed) continue;
    if (nearest_.empty() || nearest_.back().second != rule.other) {
      nearest_.emplace_back(0, rule.other);
    }
    top = std::max(top, slots_[rule.other].base + instance_.groups[rule.other].extent);
  }
  const Bytes address = random_.Below(top + 1);
  for (auto &[distance, id] : nearest_) {
    const Bytes base = slots_[id].base;
    distance = std::max(base - address, address - base - instance_.groups[id].extent);
  }
  const std::size_t count =
      std::min<std::size_t>(1 + random_.Below(2 << random_.Below(kRuinScales)), nearest_.size());
  std::partial_sort(nearest_.begin(), nearest_.begin() + count, nearest_.end());
  for (std::size_t index = 0; index < count; ++index) Lift(nearest_[index].second);
  budget.Spend(nearest_.size() + kWorkPerLift * count);
}

void Repair::Lift(GroupId group) {
  lifted_.push_back({group, slots_[group], 0});
  slots_[group] = {};
}

void Repair::Reorder() {
  enum Order { kHeaviestFirst, kAsTheyLay, kShuffled, kOrders };
  const auto order = static_cast<Order>(random_.Below(kOrders));
  const bool from_top = random_.Percent(50);
  for (Lifted &each : lifted_) {
    if (order == kHeaviestFirst) {
      each.priority = weights_[each.group] * (50 + random_.Below(100));
    } else if (order == kAsTheyLay) {
      const Lifted &model = each.slot.pool == kNoPool ? random_.Pick(lifted_) : each;
      each.priority = from_top ? model.slot.base : -model.slot.base;
    } else {
      each.priority = random_.Below(kUnlimited);
    }
  }
  std::sort(lifted_.begin(), lifted_.end(), [](const Lifted &one, const Lifted &other) {
    return std::tie(one.priority, one.group) > std::tie(other.priority, other.group);
  });
}

// The lowest or the highest free base in the first pool with room, or no pool.
Slot Repair::FindSlot(GroupId id, Budget &budget) {
  const Group &group = instance_.groups[id];
  for (const Choice &choice : group.choices) {
    const Bytes highest = limits_[choice.pool] - group.extent;
    if (highest < 0 || !Allows(id, choice)) continue;
    banned_.clear();
    for (const Rule &rule : neighbours_.Of(id, budget)) {
      const Slot other = slots_[rule.other];
      if (other.pool != choice.pool) continue;
      banned_.push_back({other.base + rule.banned.start, other.base + rule.banned.end});
    }
    budget.Spend(kWorkToSortRange * (banned_.size() + 1));
    const bool high = limits_[choice.pool] != kUnlimited && random_.Percent(50);
    const Bytes base =
        high ? HighestOutside(banned_, choice, highest) : LowestOutside(banned_, choice);
    if (0 <= base && base <= highest) return {choice.pool, base};
  }
  return {};
}

bool Repair::Allows(GroupId group, const Choice &choice) const {
  if (freedom_ == Freedom::kSamePool) return choice.pool == start_[group].pool;
  return freedom_ == Freedom::kAnyPool || choice.price <= PriceOf(group, start_[group]);
}

Price Repair::PriceOf(GroupId group, Slot slot) const {
  return slot.pool == kNoPool ? 0 : instance_.groups[group].ChoiceOf(slot.pool)->price;
}

}  // namespace snugfit
