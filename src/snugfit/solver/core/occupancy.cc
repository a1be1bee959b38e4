#include "occupancy.h"

#include <algorithm>

namespace snugfit {

void RangeSet::Add(Range range) {
  if (!ranges_.empty()) {
    widest_gap_ = std::max(
        {widest_gap_, range.start - ranges_.back().end, ranges_.front().start - range.end});
  }
  const auto first = std::partition_point(ranges_.begin(), ranges_.end(),
                                          [&](Range each) { return each.end < range.start; });
  auto last = first;
  for (; last != ranges_.end() && last->start <= range.end; ++last) {
    range = {std::min(range.start, last->start), std::max(range.end, last->end)};
  }
  if (first == last) {
    ranges_.insert(first, range);
  } else {
    *first = range;
    ranges_.erase(first + 1, last);
  }
}

Bytes RangeSet::NextGap(Bytes start, Bytes size, Work &work) const {
  ++work;
  auto next = std::partition_point(ranges_.begin(), ranges_.end(),
                                   [&](Range each) { return each.end <= start; });
  for (; next != ranges_.end() && next->start < start + size; ++next, ++work) {
    if (size > widest_gap_) return ranges_.back().end;
    start = next->end;
  }
  return start;
}

template <typename Visit>
void Occupancy::Walk(Span span, std::size_t node, Span covered, const Visit &visit) const {
  const bool inside = span.first <= covered.first && covered.last <= span.last;
  visit(node, inside);
  if (inside) return;
  const int middle = (covered.first + covered.last) / 2;
  const std::size_t right = node + 2 * static_cast<std::size_t>(middle - covered.first);
  if (span.first < middle) Walk(span, node + 1, {covered.first, middle}, visit);
  if (span.last > middle) Walk(span, right, {middle, covered.last}, visit);
}

void Occupancy::Add(Span span, Range range, Work &work) {
  nodes_.resize(2 * sections_);
  Walk(span, 0, {0, static_cast<int>(sections_)}, [&](std::size_t node, bool inside) {
    nodes_[node].sometime.Add(range);
    if (inside) nodes_[node].throughout.Add(range);
    work += 3;
  });
}

void Occupancy::Collect(Span span, std::vector<const RangeSet *> &sets) const {
  if (nodes_.empty()) return;
  Walk(span, 0, {0, static_cast<int>(sections_)}, [&](std::size_t node, bool inside) {
    const RangeSet &set = inside ? nodes_[node].sometime : nodes_[node].throughout;
    if (!set.Empty()) sets.push_back(&set);
  });
}

}  // namespace snugfit
