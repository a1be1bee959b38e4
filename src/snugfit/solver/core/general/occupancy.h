// The bytes of one pool that are taken, over time, without a list of who conflicts with whom.
#pragma once

#include <vector>

#include "common/budget.h"
#include "common/instance.h"

namespace snugfit {

// Disjoint sorted ranges. Touching ones merge, so a tightly packed stack is a single range.
class RangeSet {
 public:
  void Add(Range range);
  bool Empty() const { return ranges_.empty(); }

  // The lowest aligned start, from the aligned `start` on, at which `size` bytes touch no range.
  Bytes NextGap(Bytes start, Bytes size, Alignment alignment, Work &work) const;

 private:
  // No aligned gap of `size` bytes starts below `start`. Ranges are only added, so this stays true.
  struct Floor {
    Alignment alignment;
    Bytes size;
    Bytes start;
  };

  Bytes Scan(Bytes start, Bytes size, Alignment alignment, Work &work) const;
  Floor &FloorFor(Bytes size, Alignment alignment) const;

  std::vector<Range> ranges_;
  // Without these, every search would walk over the padding of all that came before.
  mutable std::vector<Floor> floors_;
};

// A segment tree over the sections.
class Occupancy {
 public:
  explicit Occupancy(std::size_t sections) : sections_(sections) {}

  void Add(Span span, Range range, Work &work);

  // Appends a logarithmic number of sets that together hold what is taken during `span`.
  void Collect(Span span, std::vector<const RangeSet *> &sets) const;

 private:
  struct Node {
    RangeSet throughout;  // Taken during all of the node's sections.
    RangeSet sometime;    // Taken during any of them, by what was added at or below the node.
  };

  // Calls `visit(node, inside)` on the largest nodes inside `span`, and on their ancestors.
  template <typename Visit>
  void Walk(Span span, std::size_t node, Span covered, const Visit &visit) const;

  std::size_t sections_;
  std::vector<Node> nodes_;  // In preorder; empty until something is added.
};

}  // namespace snugfit
