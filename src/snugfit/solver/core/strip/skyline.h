// Gravity: given who lies above whom, how low or how high each block can be.
#pragma once

#include <algorithm>
#include <vector>

#include "common/bits.h"
#include "strip/strip.h"

namespace snugfit {

// A height for each section, kept as a list of steps. Covering removes the steps it hides, so
// dropping a block takes constant time on average.
class Skyline {
 public:
  Skyline(const Strip &strip, Bytes ground)
      : strip_(strip),
        steps_(strip.sections + 1),
        starts_(strip.sections + 1),
        words_with_starts_(WordsFor(strip.sections + 1)) {
    Begin(0, {ground, strip.sections + 1});
  }

  Bytes Highest(const Block &block) const {
    Bytes highest = -kUnlimited;
    for (Span span : strip_.SpansOf(block)) {
      for (int at = StartOfStep(span.first); at < span.last; at = steps_[at].end) {
        highest = std::max(highest, steps_[at].height);
      }
    }
    return highest;
  }

  void Cover(const Block &block, Bytes height) {
    for (Span span : strip_.SpansOf(block)) {
      const int first = StartOfStep(span.first);
      Step last = steps_[first];
      for (; last.end <= span.last; last = steps_[last.end]) {
        starts_.Remove(last.end);
        if (!starts_.word(last.end / 64)) words_with_starts_.Remove(last.end / 64);
      }
      steps_[first].end = span.first;
      Begin(span.first, {height, span.last});
      Begin(span.last, last);
    }
  }

 private:
  struct Step {
    Bytes height;
    int end;
  };

  void Begin(int section, Step step) {
    steps_[section] = step;
    starts_.Add(section);
    words_with_starts_.Add(section / 64);
  }

  int StartOfStep(int section) const {
    int at = section / 64;
    Word word = starts_.word(at) & MaskOf({0, section + 1}, at);
    if (!word) word = starts_.word(at = words_with_starts_.AtOrBefore(at - 1));
    return at * 64 + HighestBit(word);
  }

  const Strip &strip_;
  std::vector<Step> steps_;  // By the section at which each starts.
  Bits starts_;
  Bits words_with_starts_;
};

// Blocks piled up from address 0.
class Floor {
 public:
  explicit Floor(const Strip &strip) : skyline_(strip, 0) {}

  Bytes LowestBase(const Block &block) const {
    return block.alignment.AlignUp(std::max(block.least, skyline_.Highest(block)));
  }
  void Put(const Block &block, Bytes base) { skyline_.Cover(block, base + block.size); }

 private:
  Skyline skyline_;
};

// Blocks hung from a capacity. Those that find no room get a base below their least.
class Ceiling {
 public:
  Ceiling(const Strip &strip, Bytes capacity) : depths_(strip, -capacity) {}

  Bytes HighestBase(const Block &block) const {
    return block.alignment.AlignDown(std::min(block.most, -depths_.Highest(block) - block.size));
  }
  void Put(const Block &block, Bytes base) { depths_.Cover(block, -std::max(base, block.least)); }

 private:
  Skyline depths_;
};

// The blocks by ascending key.
inline Blocks SortedBy(const std::vector<Bytes> &keys) {
  std::vector<std::pair<Bytes, BlockId>> pairs(keys.size());
  for (std::size_t id = 0; id < keys.size(); ++id) pairs[id] = {keys[id], static_cast<BlockId>(id)};
  std::sort(pairs.begin(), pairs.end());
  Blocks order(keys.size());
  for (std::size_t rank = 0; rank < keys.size(); ++rank) order[rank] = pairs[rank].second;
  return order;
}

// Drops the blocks one after another.
inline Bases Dropped(const Strip &strip, const Blocks &order) {
  Bases bases(order.size());
  Floor floor(strip);
  for (BlockId id : order) {
    floor.Put(strip.blocks[id], bases[id] = floor.LowestBase(strip.blocks[id]));
  }
  return bases;
}

}  // namespace snugfit
