// Which groups constrain which, worked out on demand.
//
// Lifetimes, listed conflicts, ties and overlaps all come down to one kind of rule: the difference
// of two groups' bases must stay out of a range. Listing every pair could take quadratic memory,
// so a group's rules are found in an interval tree when first wanted, and only so many are kept.
#pragma once

#include <vector>

#include "common/budget.h"
#include "common/instance.h"

namespace snugfit {

// In the same pool as `other`, a group's base minus the other's must not lie in `banned`.
struct Rule {
  GroupId other;
  Range banned;
};

// The rule that keeps `piece`'s group clear of the conflicting piece `other`.
Rule RuleBetween(const Instance &instance, PieceId piece, PieceId other);

// Finds the pieces, among those given, that are live during a span.
class SpanIndex {
 public:
  SpanIndex(const Instance &instance, const std::vector<PieceId> &pieces);

  void Collect(Span span, std::vector<PieceId> &found) const {
    Collect(span, 0, entries_.size(), found);
  }

 private:
  // Sorted by first section, and read as a tree with each range's middle entry as its root.
  struct Entry {
    Span span;
    PieceId piece;
    int subtree_last;
  };

  int Summarise(std::size_t begin, std::size_t end);
  void Collect(Span span, std::size_t begin, std::size_t end, std::vector<PieceId> &found) const;

  std::vector<Entry> entries_;
};

class Neighbours {
 public:
  Neighbours(const Instance &instance, const Groups &groups);

  // Sorted by the other group. The reference lasts until the next call.
  const std::vector<Rule> &Of(GroupId group, Budget &budget);

 private:
  std::vector<Rule> Find(GroupId group) const;

  const Instance &instance_;
  SpanIndex index_;
  std::vector<bool> included_;
  std::vector<std::optional<std::vector<Rule>>> cache_;
  std::size_t cached_rules_ = 0;
};

}  // namespace snugfit
