// The default algorithm. Each part of the problem gets the best of a greedy portfolio, which is
// then improved in the order of the score: overflow, price, later pools, earlier pools. Every
// stage stops at a bound or when it no longer gains, and what it leaves of its share of the budget
// goes to the next.
#include <algorithm>
#include <functional>
#include <numeric>

#include "general/algorithms.h"
#include "general/bounds.h"
#include "general/exact.h"
#include "general/greedy.h"
#include "general/layout.h"
#include "general/pool_strip.h"
#include "general/repair.h"
#include "general/settle.h"
#include "strip/search.h"
#include "strip/skyline.h"

namespace snugfit {
namespace {

constexpr std::size_t kMostGroupsSolvedExactly = 12;
// Each target size gets this fraction of the stint that is left.
constexpr Work kSharesOfTargets = 10;

// Hears the sum of a part's pools, and a bound on it, whenever either changes.
using Report = std::function<void(Bytes size, Bytes lower_bound)>;

class PartSearch {
 public:
  PartSearch(const Instance &instance, const Orders &orders, const Part &part,
             const Controls &controls, Report report)
      : instance_(instance),
        orders_(orders),
        part_(part),
        controls_(controls),
        report_(std::move(report)),
        least_sizes_(instance.capacities.size()),
        repair_(instance, part.groups, Random(controls.seed)) {
    for (PoolId pool : part.pools) least_sizes_[pool] = LeastSize(instance, part, pool);
  }

  Placement Run(Budget &budget) {
    if (controls_.stop_at_fit && Hopeless()) budget.Cap(kWorkWhenHopeless);
    RunPortfolio(budget.Share(1, 4));
    const bool optimal =
        AtBound() || (!GoodEnough() && SolveIfSmall(part_.groups, kNoPool, budget.Share(1, 3)));
    const PoolId first = part_.pools[0];
    if (part_.pools.size() > 1) {
      if (!optimal && !GoodEnough()) ChoosePools(budget);
      Promote(budget);
      PackPools(budget);
      Promote(budget);
    } else if (optimal) {
      least_sizes_[first] = ScoreOf(best_).Total();
    } else {
      PackPool(first, part_.groups, least_sizes_[first], budget.Share(1, 1));
    }
    Announce(ScoreOf(best_).Total());
    return {best_, (optimal && ScoreOf(best_).Overflow() > 0) || Hopeless(), least_sizes_};
  }

 private:
  Score ScoreOf(const Slots &slots) const { return {instance_, part_.groups, slots}; }

  Groups OrderBy(Key first, Key second) const { return orders_.By({first, second}, part_.groups); }

  void Consider(const Slots &slots) {
    if (best_.empty() || ScoreOf(slots) < ScoreOf(best_)) Adopt(slots);
  }

  void Adopt(Slots slots) {
    best_ = std::move(slots);
    Announce(ScoreOf(best_).Total());
  }

  void Announce(Bytes size) const {
    report_(size, std::accumulate(least_sizes_.begin(), least_sizes_.end(), Bytes{0}));
  }

  bool GoodEnough() const { return controls_.stop_at_fit && ScoreOf(best_).Overflow() == 0; }

  bool Hopeless() const {
    return std::any_of(part_.pools.begin(), part_.pools.end(), [&](PoolId pool) {
      return least_sizes_[pool] > instance_.capacities[pool];
    });
  }

  bool AtBound() const {
    return part_.pools.size() == 1 && ScoreOf(best_).Total() <= least_sizes_[part_.pools[0]];
  }

  bool HasOverlaps() const {
    return std::any_of(instance_.pieces.begin(), instance_.pieces.end(),
                       [](const Piece &piece) { return piece.shares; });
  }

  void RunPortfolio(Budget budget) {
    // These two run whatever the budget, so that the search never loses to their algorithms.
    Consider(FirstFit(instance_, OrderBy(Key::kSize, Key::kConflicts), budget));
    if (AtBound()) return;
    Consider(FirstFit(instance_, OrderBy(Key::kConflicts, Key::kSize), budget));
    if (HasOverlaps()) {
      Consider(FirstFit(instance_, OrderBy(Key::kOverlapsAbove, Key::kSize), budget));
    }
    if (ScoreOf(best_).price > 0) {
      Consider(FirstFit(instance_, OrderBy(Key::kSavingPerByte, Key::kSize), budget));
    }
    for (Key key : {Key::kDuration, Key::kAlignment, Key::kArea, Key::kStart, Key::kEnd}) {
      if (AtBound() || GoodEnough() || budget.Exhausted()) return;
      const Groups order = OrderBy(key, Key::kSize);
      Consider(FirstFit(instance_, order, budget));
      Budget share = budget.Share(1, 2);
      if (const auto slots = BottomUp(instance_, order, share)) Consider(*slots);
    }
  }

  bool SolveIfSmall(const Groups &groups, PoolId only, Budget budget) {
    return groups.size() <= kMostGroupsSolvedExactly &&
           SolveExactly(instance_, orders_.By({Key::kSize, Key::kConflicts}, groups), only, best_,
                        budget);
  }

  // Moves groups between pools.
  void ChoosePools(Budget &budget) {
    TryFirstChoices(budget.Share(1, 4));
    for (auto pool = part_.pools.rbegin(); pool != part_.pools.rend(); ++pool) {
      const Bytes goal = std::max(least_sizes_[*pool], instance_.capacities[*pool]);
      Shrink(*pool, goal, Freedom::kAnyPool, budget.Share(3, 4));
    }
    if (ScoreOf(best_).price > 0) {
      Budget share = budget.Share(1, 2);
      repair_.Start(best_, Freedom::kAnyPool);
      repair_.Cheapen(Room(), share);
      Consider(Compacted(instance_, part_.groups, repair_.slots(), budget));
    }
    for (auto pool = part_.pools.rbegin(); *pool != part_.pools.front(); ++pool) {
      Shrink(*pool, least_sizes_[*pool], Freedom::kNoDearerPool, budget.Share(2, 3));
    }
  }

  // If the bounds leave room for every group in the pool it prefers, only packing is left to do.
  void TryFirstChoices(Budget budget) {
    std::vector<Groups> wishes(instance_.capacities.size());
    bool granted = true;
    for (GroupId id : OrderBy(Key::kSize, Key::kConflicts)) {
      const PoolId pool = instance_.groups[id].choices.front().pool;
      wishes[pool].push_back(id);
      granted &= best_[id].pool == pool;
    }
    if (granted && ScoreOf(best_).Overflow() == 0) return;
    for (PoolId pool : part_.pools) {
      if (HighestPeak(instance_, wishes[pool], pool).bytes > instance_.capacities[pool]) return;
    }
    Layout layout(instance_, part_.groups, budget);
    for (PoolId pool : part_.pools) {
      for (GroupId id : wishes[pool]) {
        layout.Place(id, {pool, layout.LowestBase(id, instance_.groups[id].choices.front())});
      }
    }
    Slots slots = layout.slots();
    for (PoolId pool : part_.pools) {
      Stack(pool, wishes[pool], instance_.capacities[pool], slots, budget);
    }
    Consider(slots);
  }

  void Promote(Budget &budget) {
    best_ = Promoted(instance_, OrderBy(Key::kSavingPerByte, Key::kSize), best_, budget);
  }

  // Shrinks each pool around the groups that it has. A bound may be out of reach, and only the
  // complete search can tell that before the budget is gone.
  void PackPools(Budget &budget) {
    for (auto pool = part_.pools.rbegin(); pool != part_.pools.rend(); ++pool) {
      Groups inside;
      for (GroupId id : part_.groups) {
        if (best_[id].pool == *pool) inside.push_back(id);
      }
      const Bytes bound = HighestPeak(instance_, inside, *pool).bytes;
      if (GoodEnough() || ScoreOf(best_).sizes[*pool] <= bound) continue;
      if (!SolveIfSmall(inside, *pool, budget.Share(1, 4))) {
        PackPool(*pool, inside, bound, budget.Share(2, 3));
      }
    }
  }

  void PackPool(PoolId pool, const Groups &inside, Bytes bound, Budget budget) {
    if (GoodEnough()) return;
    const Bytes goal = std::max(bound, controls_.stop_at_fit ? instance_.capacities[pool] : 0);
    const bool settled = Stack(pool, inside, goal, best_, budget);
    if (!settled) Shrink(pool, goal, Freedom::kSamePool, budget.Share(1, 1));
  }

  // Lowers the pool's `groups` in `slots` towards `goal`, as a strip. That leaves ties and overlaps
  // unused, so it gets only half the budget if there are any. Returns true if there are none.
  bool Stack(PoolId pool, const Groups &groups, Bytes goal, Slots &slots, Budget &budget) {
    const Bytes size = Score(instance_, groups, slots).sizes[pool];
    if (size <= goal) return true;
    if (budget.Exhausted()) return false;
    const std::optional<PoolStrip> restated = AsStrip(instance_, groups, pool);
    if (!restated) return false;
    const auto &[strip, members, faithful] = *restated;
    // Repair does better wherever sharing bytes is what brings the pool near its goal.
    if (!faithful && strip.LowerBound() - goal > (size - goal) / 2) return false;

    Bases start;
    for (GroupId id : members) start.push_back(slots[id].base);
    start = Dropped(strip, SortedBy(start));
    for (BlockId id = 0; id < strip.Count(); ++id) {
      if (start[id] > strip.blocks[id].most) return false;
    }
    const bool proves = faithful && part_.pools.size() == 1;
    const Bytes elsewhere = ScoreOf(best_).Total() - size;
    const auto report = [&](const Stacking &stacking) {
      if (proves) least_sizes_[pool] = std::max(least_sizes_[pool], stacking.lower_bound);
      if (&slots == &best_) Announce(elsewhere + std::clamp(stacking.height, goal, size));
    };
    Budget share = budget.Share(1, faithful ? 1 : 2);
    const Bytes capacity = Hopeless() ? kUnlimited : instance_.capacities[pool];
    const Stacking found = SearchStrip(strip, start, {goal, capacity, report}, controls_, share);
    for (BlockId id = 0; found.height < size && id < strip.Count(); ++id) {
      slots[members[id]].base = found.bases[id];
    }
    return faithful;
  }

  // Each pool's capacity, or its size if that is already more.
  std::vector<Bytes> Room() const {
    std::vector<Bytes> room = ScoreOf(best_).sizes;
    for (PoolId pool : part_.pools) room[pool] = std::max(room[pool], instance_.capacities[pool]);
    return room;
  }

  // Aims at `goal` first. A missed target moves halfway back to the size in hand, keeping the
  // progress made; a target that is met moves down by as much again.
  void Shrink(PoolId pool, Bytes goal, Freedom freedom, Budget budget) {
    Score score = ScoreOf(best_);
    Bytes target = goal;
    repair_.Start(best_, freedom);
    Budget stint = budget.Stint();
    while (score.sizes[pool] > goal && !GoodEnough() && !stint.Exhausted()) {
      // Earlier pools may fill up. Later ones may grow only to end an overflow.
      std::vector<Bytes> limits = Room();
      for (PoolId other : part_.pools) {
        if (freedom != Freedom::kAnyPool && other > pool) limits[other] = score.sizes[other];
      }
      limits[pool] = target;
      const Bytes step = score.sizes[pool] - target;
      Budget share = stint.Share(1, kSharesOfTargets);
      if (repair_.Fit(limits, share)) {
        Adopt(Compacted(instance_, part_.groups, repair_.slots(), budget));
        score = ScoreOf(best_);
        target = std::max(goal, score.sizes[pool] - step);
        repair_.Start(best_, freedom);
        stint = budget.Stint();
      } else {
        target += step / 2;
      }
    }
  }

  const Instance &instance_;
  const Orders &orders_;
  const Part &part_;
  const Controls &controls_;
  Report report_;
  std::vector<Bytes> least_sizes_;
  Repair repair_;
  Slots best_;
};

Instance WithCheapestChoicesFirst(Instance instance) {
  for (Group &group : instance.groups) {
    std::stable_sort(
        group.choices.begin(), group.choices.end(),
        [](const Choice &one, const Choice &other) { return one.price < other.price; });
  }
  return instance;
}

}  // namespace

Placement Search(const Instance &declared, Controls &controls) {
  Budget budget = controls.BudgetFor(declared.pieces.size());
  const Instance instance = WithCheapestChoicesFirst(declared);
  const Orders orders(instance);
  Placement placement{Slots(instance.groups.size()), false, Bases(instance.capacities.size())};
  Work parts_left = instance.parts.size();
  for (const Part &part : instance.parts) {
    Monitor &monitor = controls.monitor;
    const auto report = [&monitor, size_before = std::max<Bytes>(monitor.size, 0),
                         bound_before = monitor.lower_bound.load()](Bytes size, Bytes bound) {
      monitor.lower_bound = bound_before + bound;
      monitor.size = size_before + size;
    };
    Budget share = budget.Share(1, parts_left--);
    const Placement found = PartSearch(instance, orders, part, controls, report).Run(share);
    for (GroupId id : part.groups) placement.slots[id] = found.slots[id];
    // With several pools, a pool's bound holds only as long as the others keep to their capacities.
    if (part.pools.size() == 1)
      placement.least_sizes[part.pools[0]] = found.least_sizes[part.pools[0]];
    placement.impossible |= found.impossible;
  }
  controls.effort_spent = budget.spent() / kWorkPerEffort;
  return placement;
}

bool ProvesImpossible(const Instance &instance, const Part &part, const Controls &controls,
                      Budget &budget) {
  if (part.groups.empty()) return false;
  if (ExceedsCapacities(instance, part)) return true;
  const Controls trial{std::nullopt, controls.effort, controls.seed, controls.threads, true, {}};
  const Orders orders(instance);
  return PartSearch(instance, orders, part, trial, [](Bytes, Bytes) {}).Run(budget).impossible;
}

}  // namespace snugfit
