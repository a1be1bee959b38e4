// The hill climbing of TVM's Unified Static Memory Planner, after its description: a group at the
// top of a pool is held up by neighbours placed before it, so two of those trade places.
#include <algorithm>
#include <utility>

#include "general/algorithms.h"
#include "general/bounds.h"
#include "general/greedy.h"
#include "general/neighbours.h"

namespace snugfit {
namespace {

constexpr int kRounds = 500;
constexpr Work kMostWork = 100'000'000;
constexpr int kSecondRingPercent = 74;

class Climber {
 public:
  Climber(const Instance &instance, Controls &controls, Budget &budget)
      : instance_(instance),
        monitor_(controls.monitor),
        random_(controls.seed),
        budget_(budget),
        neighbours_(instance, instance.AllGroups()),
        order_(Orders(instance).By({Key::kSize, Key::kConflicts}, instance.AllGroups())),
        ranks_(order_.size()) {
    for (std::size_t rank = 0; rank < order_.size(); ++rank) ranks_[order_[rank]] = rank;
  }

  Slots Climb() {
    const Bytes bound = LeastTotal(instance_);
    Slots current = FirstFit(instance_, order_, budget_), best = current;
    Height current_height = HeightOf(current), best_height = current_height;
    for (int round = 1; round < kRounds && best_height > Height{0, bound} && !budget_.Exhausted();
         ++round) {
      monitor_.lower_bound = bound, monitor_.size = best_height.second;
      const auto [one, other] = ChooseSwap(current);
      if (one == other) continue;
      Swap(one, other);
      const Slots slots = FirstFit(instance_, order_, budget_);
      const Height height = HeightOf(slots);
      if (!Accepts(current_height, height, round)) {
        Swap(one, other);
        continue;
      }
      current = slots, current_height = height;
      if (height < best_height) best = slots, best_height = height;
    }
    return best;
  }

 private:
  using Height = std::pair<Bytes, Bytes>;  // The overflow, then the sum of the pools.

  Height HeightOf(const Slots &slots) const {
    const Score score(instance_, order_, slots);
    return {score.Overflow(), score.Total()};
  }

  bool Accepts(Height current, Height next, int round) {
    if (current.first > 0 || next <= current) return true;
    if (next.first > 0) return false;
    const Bytes fiftieth = std::max<Bytes>(next.second / 50, 1);
    return random_.Percent((next.second - current.second) / fiftieth / round);
  }

  Groups EarlierNeighbours(GroupId group) {
    Groups earlier;
    for (const Rule &rule : neighbours_.Of(group, budget_)) {
      if (ranks_[rule.other] < ranks_[group]) earlier.push_back(rule.other);
    }
    return earlier;
  }

  // The same group twice if there is nothing to swap.
  std::pair<GroupId, GroupId> ChooseSwap(const Slots &slots) {
    const Score score(instance_, order_, slots);
    Groups topmost;
    for (GroupId id : order_) {
      const Slot slot = slots[id];
      if (slot.base + instance_.groups[id].extent == score.sizes[slot.pool]) topmost.push_back(id);
    }
    const GroupId top = random_.Pick(topmost);
    const Groups first_ring = EarlierNeighbours(top);
    if (first_ring.empty()) return {top, top};
    const GroupId one = random_.Pick(first_ring);
    Groups ring = first_ring;
    if (random_.Percent(kSecondRingPercent)) {
      ring = EarlierNeighbours(random_.Pick(neighbours_.Of(top, budget_)).other);
    }
    ring.erase(std::remove(ring.begin(), ring.end(), one), ring.end());
    return {one, ring.empty() ? top : random_.Pick(ring)};
  }

  void Swap(GroupId one, GroupId other) {
    std::swap(order_[ranks_[one]], order_[ranks_[other]]);
    std::swap(ranks_[one], ranks_[other]);
  }

  const Instance &instance_;
  Monitor &monitor_;
  Random random_;
  Budget &budget_;
  Neighbours neighbours_;
  Groups order_;
  std::vector<std::size_t> ranks_;
};

}  // namespace

Placement HillClimb(const Instance &instance, Controls &controls) {
  Budget budget(kMostWork, controls.seconds, &controls.monitor);
  return {Climber(instance, controls, budget).Climb()};
}

}  // namespace snugfit
