#include "general/occupancy.h"

#include <algorithm>

namespace snugfit {

void RangeSet::Add(Range range) {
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

Bytes RangeSet::NextGap(Bytes start, Bytes size, Alignment alignment, Work &work) const {
  constexpr std::size_t kFewRanges = 64;
  if (ranges_.size() > kFewRanges) {
    Floor &floor = FloorFor(size, alignment);
    floor.start = Scan(floor.start, floor.size, alignment, work);
    start = std::max(start, floor.start);
  }
  return Scan(start, size, alignment, work);
}

Bytes RangeSet::Scan(Bytes start, Bytes size, Alignment alignment, Work &work) const {
  ++work;
  auto next = std::partition_point(ranges_.begin(), ranges_.end(),
                                   [&](Range each) { return each.end <= start; });
  for (; next != ranges_.end() && next->start < start + size; ++next, ++work) {
    start = alignment.AlignUp(next->end);
  }
  return start;
}

// Sizes share a floor with others that have the same leading three bits.
RangeSet::Floor &RangeSet::FloorFor(Bytes size, Alignment alignment) const {
  Bytes unit = 1;
  while (size >= 8 * unit) unit *= 2;
  size -= size % unit;
  for (Floor &floor : floors_) {
    if (floor.size == size && floor.alignment.modulus == alignment.modulus &&
        floor.alignment.residue == alignment.residue) {
      return floor;
    }
  }
  return floors_.emplace_back(Floor{alignment, size, alignment.residue});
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
