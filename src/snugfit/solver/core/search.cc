// The default algorithm. Each part of the problem gets the best of a greedy portfolio, which is
// then improved in the order of the score: overflow, price, later pools, earlier pools. Every
// stage stops at a bound, and what it leaves of its share of the budget goes to the next.
#include <algorithm>

#include "algorithms.h"
#include "bounds.h"
#include "exact.h"
#include "greedy.h"
#include "repair.h"
#include "settle.h"

namespace snugfit {
namespace {

constexpr Work kLeastWork = 9'000'000;
constexpr Work kWorkPerPiece = 2'500;
constexpr std::size_t kMostGroupsSolvedExactly = 12;
// Each target size gets this fraction of the work that is left.
constexpr Work kSharesOfTargets = 10;

class PartSearch {
 public:
  PartSearch(const Instance &instance, const Orders &orders, const Part &part)
      : instance_(instance),
        orders_(orders),
        part_(part),
        least_sizes_(instance.capacities.size()),
        repair_(instance, part.groups) {
    for (PoolId pool : part.pools) least_sizes_[pool] = LeastSize(instance, part, pool);
  }

  Placement Run(Budget &budget) {
    RunPortfolio(budget.Share(1, 4));
    const bool optimal = AtBound() || SolveIfSmall(budget.Share(1, 3));
    if (part_.pools.size() > 1) {
      if (!optimal) ChoosePools(budget);
      Promote(budget);
      PackPools(budget);
      Promote(budget);
    } else if (!optimal) {
      Shrink(part_.pools[0], least_sizes_[part_.pools[0]], Freedom::kSamePool, budget.Share(1, 1));
    }
    return {best_, optimal && ScoreOf(best_).Overflow() > 0};
  }

 private:
  Score ScoreOf(const Slots &slots) const { return {instance_, part_.groups, slots}; }

  Groups OrderBy(Key first, Key second) const { return orders_.By({first, second}, part_.groups); }

  void Consider(const Slots &slots) {
    if (best_.empty() || ScoreOf(slots) < ScoreOf(best_)) best_ = slots;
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
      if (AtBound() || budget.Exhausted()) return;
      const Groups order = OrderBy(key, Key::kSize);
      Consider(FirstFit(instance_, order, budget));
      Budget share = budget.Share(1, 2);
      if (const auto slots = BottomUp(instance_, order, share)) Consider(*slots);
    }
  }

  bool SolveIfSmall(Budget budget) {
    return part_.groups.size() <= kMostGroupsSolvedExactly &&
           SolveExactly(instance_, OrderBy(Key::kSize, Key::kConflicts), best_, budget);
  }

  // Moves groups between pools.
  void ChoosePools(Budget &budget) {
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

  void Promote(Budget &budget) {
    best_ = Promoted(instance_, OrderBy(Key::kSavingPerByte, Key::kSize), best_, budget);
  }

  // Shrinks each pool around the groups that it has.
  void PackPools(Budget &budget) {
    for (auto pool = part_.pools.rbegin(); pool != part_.pools.rend(); ++pool) {
      Groups inside;
      for (GroupId id : part_.groups) {
        if (best_[id].pool == *pool) inside.push_back(id);
      }
      const Bytes bound = HighestPeak(instance_, inside, *pool).bytes;
      Shrink(*pool, bound, Freedom::kSamePool, budget.Share(2, 3));
    }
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
    while (score.sizes[pool] > goal && !budget.Exhausted()) {
      // Earlier pools may fill up. Later ones may grow only to end an overflow.
      std::vector<Bytes> limits = Room();
      for (PoolId other : part_.pools) {
        if (freedom != Freedom::kAnyPool && other > pool) limits[other] = score.sizes[other];
      }
      limits[pool] = target;
      const Bytes step = score.sizes[pool] - target;
      Budget share = budget.Share(1, kSharesOfTargets);
      if (repair_.Fit(limits, share)) {
        best_ = Compacted(instance_, part_.groups, repair_.slots(), budget);
        score = ScoreOf(best_);
        target = std::max(goal, score.sizes[pool] - step);
        repair_.Start(best_, freedom);
      } else {
        target += step / 2;
      }
    }
  }

  const Instance &instance_;
  const Orders &orders_;
  const Part &part_;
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

Placement Search(const Instance &declared, std::optional<double> seconds) {
  Budget budget(kLeastWork + kWorkPerPiece * static_cast<Work>(declared.pieces.size()), seconds);
  const Instance instance = WithCheapestChoicesFirst(declared);
  const Orders orders(instance);
  Placement placement{Slots(instance.groups.size())};
  Work parts_left = instance.parts.size();
  for (const Part &part : instance.parts) {
    Budget share = budget.Share(1, parts_left--);
    const Placement found = PartSearch(instance, orders, part).Run(share);
    for (GroupId id : part.groups) placement.slots[id] = found.slots[id];
    placement.impossible |= found.impossible;
  }
  return placement;
}

}  // namespace snugfit
