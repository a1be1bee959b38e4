#include "strip/strip.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

namespace snugfit {
namespace {

// Each block's `weight`, summed over the blocks live in each section.
template <typename Weight>
std::vector<Bytes> SumBySection(const Strip &strip, const Weight &weight) {
  std::vector<Bytes> sums(strip.sections + 1);
  for (const Block &block : strip.blocks) {
    const Bytes bytes = weight(block);
    for (Span span : strip.SpansOf(block)) sums[span.first] += bytes, sums[span.last] -= bytes;
  }
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  sums.pop_back();
  return sums;
}

// The blocks that start at multiples of `unit` need their padding too, but for the topmost.
Bytes PaddedPeak(const Strip &strip, Bytes unit) {
  const auto padded = [&](const Block &block) {
    if (unit == 1) return block.size;
    const auto [modulus, residue] = block.alignment;
    return modulus % unit == 0 && residue % unit == 0 ? RoundUp(block.size, unit) : 0;
  };
  const std::vector<Bytes> loads = SumBySection(strip, padded);
  const auto fullest = std::max_element(loads.begin(), loads.end()) - loads.begin();
  Bytes most_padding = 0;
  for (const Block &block : strip.blocks) {
    if (block.hull.first <= fullest && fullest < block.hull.last) {
      most_padding = std::max(most_padding, padded(block) - block.size);
    }
  }
  return loads[fullest] - most_padding;
}

}  // namespace

void Strip::Add(Block block, Spans spans) {
  block.hull = {spans.first->first, (spans.last - 1)->last};
  block.runs = {0, 0};
  if (spans.last - spans.first > 1) {
    block.runs.first = static_cast<int>(runs.size());
    runs.insert(runs.end(), spans.first, spans.last);
    block.runs.last = static_cast<int>(runs.size());
  }
  sections = std::max(sections, block.hull.last);
  blocks.push_back(block);
}

void Strip::MergeSections() {
  enum : int { kStarts = 1, kEnds = 2 };
  std::vector<int> boundaries(sections + 1);
  for (const Block &block : blocks) {
    for (Span span : SpansOf(block)) {
      boundaries[span.first] |= kStarts, boundaries[span.last] |= kEnds;
    }
  }
  // A section survives where an end follows a start. Each boundary becomes its new number.
  sections = 0;
  bool growing = false;
  for (int &boundary : boundaries) {
    if (growing && (boundary & kEnds)) ++sections, growing = false;
    growing |= boundary & kStarts;
    boundary = sections;
  }
  const auto renumber = [&](Span &span) { span = {boundaries[span.first], boundaries[span.last]}; };
  for (Block &block : blocks) renumber(block.hull);
  for (Span &span : runs) renumber(span);
}

Blocks Strip::Sort() {
  std::vector<int> starts(sections + 1);
  for (const Block &block : blocks) ++starts[block.hull.first + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Blocks origins(blocks.size());
  for (BlockId id = 0; id < Count(); ++id) origins[starts[blocks[id].hull.first]++] = id;
  const auto key = [&](BlockId id) {
    const Block &block = blocks[id];
    return std::make_tuple(block.hull.last, block.size, block.alignment.modulus, id);
  };
  for (int section = 0; section < sections; ++section) {
    std::sort(origins.begin() + (section ? starts[section - 1] : 0),
              origins.begin() + starts[section],
              [&](BlockId one, BlockId other) { return key(one) < key(other); });
  }
  std::vector<Block> sorted;
  sorted.reserve(blocks.size());
  for (BlockId id : origins) sorted.push_back(blocks[id]);
  blocks = std::move(sorted);
  return origins;
}

Strip Strip::Select(const Blocks &chosen) const {
  // Boundaries are first replaced by their ranks, so that the cost follows the blocks chosen.
  std::vector<int> boundaries;
  for (BlockId id : chosen) {
    for (Span span : SpansOf(blocks[id]))
      boundaries.insert(boundaries.end(), {span.first, span.last});
  }
  std::sort(boundaries.begin(), boundaries.end());
  const auto rank = [&](int boundary) {
    return static_cast<int>(std::lower_bound(boundaries.begin(), boundaries.end(), boundary) -
                            boundaries.begin());
  };
  Strip part;
  std::vector<Span> spans;
  for (BlockId id : chosen) {
    spans.clear();
    for (Span span : SpansOf(blocks[id])) spans.push_back({rank(span.first), rank(span.last)});
    part.Add(blocks[id], {spans.data(), spans.data() + spans.size()});
  }
  part.MergeSections();
  return part;
}

std::vector<Bytes> Strip::Loads() const {
  return SumBySection(*this, [](const Block &block) { return block.size; });
}

Bytes Strip::LowerBound() const {
  constexpr std::size_t kMostUnits = 6;
  if (blocks.empty()) return 0;
  Bytes bound = 0;
  std::set<Bytes> units{1};
  for (const Block &block : blocks) {
    bound = std::max(bound, block.least + block.size);
    units.insert(block.alignment.modulus);
    if (units.size() > kMostUnits) units.erase(*units.rbegin());
  }
  for (Bytes unit : units) bound = std::max(bound, PaddedPeak(*this, unit));
  return RoundUp(bound, Granule());
}

Bytes Strip::Height(const Bases &bases) const {
  Bytes height = 0;
  for (BlockId id = 0; id < Count(); ++id) height = std::max(height, bases[id] + blocks[id].size);
  return height;
}

Bytes Strip::Granule() const {
  Bytes granule = 0;
  for (const Block &block : blocks) {
    if ((granule = std::gcd(granule, std::gcd(block.size, block.least))) == 1) return 1;
  }
  // An alignment that the granule does not already satisfy brings its own steps.
  for (Bytes before = 0; before != granule;) {
    before = granule;
    for (const Block &block : blocks) {
      const auto [modulus, residue] = block.alignment;
      if (residue || granule % modulus) granule = std::gcd(granule, std::gcd(modulus, residue));
    }
  }
  return std::max<Bytes>(granule, 1);
}

}  // namespace snugfit
