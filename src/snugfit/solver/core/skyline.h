// Gravity: given who lies above whom, how low or how high each block can be.
#pragma once

#include <algorithm>
#include <vector>

#include "bits.h"
#include "strip.h"

namespace snugfit {

// A height for each section, kept as steps. Covering removes the steps it hides, so dropping a
// block takes constant time on average.
class Skyline {
 public:
  Skyline(const Strip &strip, Bytes ground)
      : strip_(strip), steps_(strip.sections + 1), heights_(strip.sections + 1) {
    steps_.Add(0);
    heights_[0] = ground;
  }

  Bytes Highest(const Block &block) const {
    Bytes highest = -kUnlimited;
    for (Span span : strip_.SpansOf(block)) {
      highest = std::max(highest, HeightAt(span.first));
      steps_.ForEach(span, [&](int step) { highest = std::max(highest, heights_[step]); });
    }
    return highest;
  }

  void Cover(const Block &block, Bytes height) {
    for (Span span : strip_.SpansOf(block)) {
      heights_[span.last] = HeightAt(span.last);
      heights_[span.first] = height;
      steps_.Remove(span);
      steps_.Add(span.first);
      steps_.Add(span.last);
    }
  }

 private:
  Bytes HeightAt(int section) const { return heights_[steps_.AtOrBefore(section)]; }

  const Strip &strip_;
  Bits steps_;
  std::vector<Bytes> heights_;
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
