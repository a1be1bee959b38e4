// Branch and bound over pools and over who lies above whom.
//
// Groups enter one by one, each at the bottom of a pool. While two break a rule, one of them has to
// go above the other, and both ways are tried. Bases are always the least that satisfy the
// decisions so far, so they only rise along a branch and the score so far bounds every completion.
#include "general/exact.h"

#include <algorithm>

#include "general/neighbours.h"

namespace snugfit {
namespace {

// The base of `above` is at least that of `below` plus `distance`.
struct Decision {
  GroupId below;
  GroupId above;
  Bytes distance;
};

class BranchAndBound {
 public:
  BranchAndBound(const Instance &instance, const Groups &order, PoolId only, Slots &best,
                 Budget &budget)
      : instance_(instance),
        order_(order),
        only_(only),
        budget_(budget),
        neighbours_(instance, order),
        best_(best),
        best_score_(instance, order, best),
        slots_(best.size()) {
    for (GroupId id : order) {
      Bytes modulus = 0;
      for (const Choice &choice : instance.groups[id].choices) {
        modulus = std::max({modulus, choice.modulus, choice.residue});
      }
      end_to_end_ += instance.groups[id].extent + modulus;
    }
  }

  void Explore() {
    budget_.Spend(kWorkPerNode);
    if (budget_.Exhausted() || !(Score(instance_, entered_, slots_) < best_score_)) return;
    if (!SeparateClashingPair()) EnterNextGroup();
  }

 private:
  static constexpr Work kWorkPerNode = 30;

  void EnterNextGroup() {
    if (entered_.size() == order_.size()) {
      for (GroupId id : order_) best_[id] = slots_[id];
      best_score_ = Score(instance_, order_, best_);
      return;
    }
    const GroupId id = order_[entered_.size()];
    entered_.push_back(id);
    for (const Choice &choice : instance_.groups[id].choices) {
      if (only_ != kNoPool && choice.pool != only_) continue;
      slots_[id] = {choice.pool, choice.residue};
      Explore();
    }
    slots_[id] = {};
    entered_.pop_back();
  }

  // Returns false if no pair clashes.
  bool SeparateClashingPair() {
    for (GroupId id : entered_) {
      for (const Rule rule : neighbours_.Of(id, budget_)) {
        const Bytes difference = slots_[id].base - slots_[rule.other].base;
        if (slots_[id].pool == slots_[rule.other].pool && rule.banned.start <= difference &&
            difference < rule.banned.end) {
          Try({id, rule.other, 1 - rule.banned.start});
          Try({rule.other, id, rule.banned.end});
          return true;
        }
      }
    }
    return false;
  }

  void Try(Decision decision) {
    std::vector<Slot> before;
    for (GroupId id : entered_) before.push_back(slots_[id]);
    decisions_.push_back(decision);
    if (RaiseBases()) Explore();
    decisions_.pop_back();
    for (std::size_t index = 0; index < before.size(); ++index)
      slots_[entered_[index]] = before[index];
  }

  // Returns false if the decisions push a fixed group, or each other without end.
  bool RaiseBases() {
    for (bool raised = true; raised;) {
      raised = false;
      for (const Decision &decision : decisions_) {
        Slot &slot = slots_[decision.above];
        const Bytes least = slots_[decision.below].base + decision.distance;
        if (slot.base >= least) continue;
        if (instance_.groups[decision.above].fixed) return false;
        slot.base = instance_.groups[decision.above].ChoiceOf(slot.pool)->AlignUp(least);
        if (slot.base > end_to_end_) return false;
        raised = true;
      }
      budget_.Spend(decisions_.size());
      if (budget_.Exhausted()) return false;
    }
    return true;
  }

  const Instance &instance_;
  const Groups &order_;
  PoolId only_;
  Budget &budget_;
  Neighbours neighbours_;
  Slots &best_;
  Score best_score_;
  Slots slots_;
  Groups entered_;
  std::vector<Decision> decisions_;
  Bytes end_to_end_ = 0;
};

}  // namespace

bool SolveExactly(const Instance &instance, const Groups &order, PoolId only, Slots &best,
                  Budget &budget) {
  BranchAndBound(instance, order, only, best, budget).Explore();
  return !budget.Exhausted();
}

}  // namespace snugfit
