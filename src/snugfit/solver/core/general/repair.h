// Local search by ruin and recreate: lift a few neighbouring groups out, and put them back in a
// new order, each as low or as high as it can go.
//
// Nothing ever passes a pool's limit; a group with no gap is left out instead. A move stands if
// those it leaves out weigh no more than before, and a group gains weight while it stays out, so
// the awkward ones get their turn to go first. A move touches one neighbourhood, and so costs the
// same however long the problem is.
#pragma once

#include <utility>
#include <vector>

#include "common/budget.h"
#include "common/instance.h"
#include "general/neighbours.h"

namespace snugfit {

// The pools that a group may move to, compared with the one it had at the start.
enum class Freedom { kSamePool, kNoDearerPool, kAnyPool };

class Repair {
 public:
  Repair(const Instance &instance, const Groups &groups, Random random);

  void Start(const Slots &slots, Freedom freedom);

  // Tries to bring every group within `limits`, one for each pool. After a failure, a call with
  // higher limits carries on from where this one stopped.
  bool Fit(const std::vector<Bytes> &limits, Budget &budget);

  // Lowers the price while it can, keeping every group within `limits`, where all must be already.
  void Cheapen(const std::vector<Bytes> &limits, Budget &budget);

  const Slots &slots() const { return slots_; }

 private:
  struct Lifted {
    GroupId group;
    Slot slot;
    std::int64_t priority;
  };

  Price Move(GroupId seed, Budget &budget);
  void Ruin(GroupId seed, Budget &budget);
  void LiftBand(GroupId centre, Budget &budget);
  void Lift(GroupId group);
  void Reorder();
  Slot FindSlot(GroupId group, Budget &budget);
  bool Allows(GroupId group, const Choice &choice) const;
  Price PriceOf(GroupId group, Slot slot) const;

  const Instance &instance_;
  const Groups &groups_;
  Neighbours neighbours_;
  Random random_;

  Freedom freedom_ = Freedom::kSamePool;
  Slots start_;
  Slots slots_;
  std::vector<Bytes> limits_;
  Groups left_out_;
  std::vector<std::int64_t> weights_;

  // Scratch space of a move.
  std::vector<Lifted> lifted_;
  std::vector<Range> banned_;
  std::vector<std::pair<Bytes, GroupId>> nearest_;  // By distance from an address.
};

}  // namespace snugfit
