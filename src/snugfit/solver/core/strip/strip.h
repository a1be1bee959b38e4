// The classic problem, in a form compact enough for millions of buffers: rectangles that are fixed
// in time and slide in address, in one pool.
#pragma once

#include <vector>

#include "common/instance.h"

namespace snugfit {

using BlockId = int;
using Blocks = std::vector<BlockId>;
using Bases = std::vector<Bytes>;

struct Block {
  Bytes size = 0;  // Never 0.
  Alignment alignment{1, 0};
  Bytes least = 0;  // The base lies from `least` to `most`. `least` is aligned.
  Bytes most = kUnlimited;
  Span hull{0, 0};  // From its first section to its last.
  Span runs{0, 0};  // Where Strip::runs lists its spans, if it is not live throughout the hull.

  bool Unbroken() const { return runs.first == runs.last; }
  int Duration() const { return hull.last - hull.first; }
};

struct Spans {
  const Span *first;
  const Span *last;

  const Span *begin() const { return first; }
  const Span *end() const { return last; }
};

// Blocks conflict if they share a section. They are sorted by their first section.
struct Strip {
  Spans SpansOf(const Block &block) const {
    if (block.Unbroken()) return {&block.hull, &block.hull + 1};
    return {runs.data() + block.runs.first, runs.data() + block.runs.last};
  }
  int Count() const { return static_cast<int>(blocks.size()); }

  // Appends a block that is live during `spans`, which are sorted and disjoint.
  void Add(Block block, Spans spans);

  // Merges sections until each is a largest set of blocks that are live together.
  void MergeSections();

  // Sorts the blocks, so that their given order has no say. Returns where each came from.
  Blocks Sort();

  // The strip of some of the blocks, which must be given in ascending order.
  Strip Select(const Blocks &chosen) const;

  // The bytes live in each section.
  std::vector<Bytes> Loads() const;
  Bytes LowerBound() const;
  Bytes Height(const Bases &bases) const;

  // A number that divides every base and end once all blocks have sunk as far as they can.
  Bytes Granule() const;

  std::vector<Block> blocks;
  std::vector<Span> runs;
  int sections = 0;
};

}  // namespace snugfit
