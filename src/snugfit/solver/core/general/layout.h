// A placement under construction, which finds the lowest free base for the next group.
#pragma once

#include <vector>

#include "common/budget.h"
#include "common/instance.h"
#include "general/neighbours.h"
#include "general/occupancy.h"

namespace snugfit {

class Layout {
 public:
  // Starts with the fixed ones among `groups` in place.
  Layout(const Instance &instance, const Groups &groups, Budget &budget);

  // The lowest aligned base, from `floor` on, that clashes with nothing. Ignores the capacity.
  Bytes LowestBase(GroupId group, const Choice &choice, Bytes floor = 0);

  // The lowest base in the first pool with room or, failing that, in the last resort.
  Slot FirstFit(GroupId group);

  void Place(GroupId group, Slot slot);
  const Slots &slots() const { return slots_; }

 private:
  // Merged ranges forget their owners, which overlaps depend on. So pieces that have overlaps
  // are kept apart, and meet each other one by one.
  struct PoolContents {
    Occupancy plain;
    Occupancy sharing;
  };

  // `size` bytes at `shift` from the base must miss `taken`.
  struct Obstacle {
    const RangeSet *taken;
    Bytes shift;
    Bytes size;
    Alignment alignment;
  };

  void CollectObstacles(GroupId group, const Choice &choice);

  const Instance &instance_;
  Budget &budget_;
  Slots slots_;
  std::vector<PoolContents> pools_;
  SpanIndex sharing_pieces_;

  // Scratch space of LowestBase.
  std::vector<Obstacle> obstacles_;
  std::vector<const RangeSet *> sets_;
  std::vector<PieceId> others_;
  RangeSet banned_bases_;
};

}  // namespace snugfit
