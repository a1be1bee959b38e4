#include "strip/regions.h"

#include <algorithm>

#include "strip/parallel.h"
#include "strip/stacker.h"
#include "strip/windows.h"

namespace snugfit {
namespace {

constexpr int kSmallestRegion = 400;
constexpr int kBlocksPerHeldBlock = 16;
constexpr int kRegionsAtOnce = 8;
constexpr Work kWorkToCutBlock = 10;

}  // namespace

// Few of a region's blocks may be held in place, so its size follows the number live at once.
// Those that live throughout lie at the bottom, and hinder nothing.
Regions::Regions(const Strip &strip, Random random) : strip_(strip), random_(random) {
  std::int64_t durations = 0;
  for (const Block &block : strip.blocks) {
    if (block.Duration() < strip.sections) durations += block.Duration();
  }
  size_ = static_cast<int>(std::min<std::int64_t>(
      kSmallestRegion + kBlocksPerHeldBlock * (durations / strip.sections), strip.Count()));
}

std::vector<Regions::Region> Regions::Cut(const Bases &bases, Bytes goal) {
  std::vector<Region> regions;
  Blocks held;
  BlockId next = 0;
  for (BlockId end = random_.Below(size_); next < strip_.Count(); end += size_) {
    const int first = strip_.blocks[next].hull.first;
    const int last = end < strip_.Count() ? strip_.blocks[end].hull.first : strip_.sections;
    Region region{{first, last}, std::move(held)};
    for (; next < strip_.Count() && strip_.blocks[next].hull.first < last; ++next) {
      region.blocks.push_back(next);
    }
    held.clear();
    for (BlockId id : region.blocks) {
      region.height = std::max(region.height, bases[id] + strip_.blocks[id].size);
      if (strip_.blocks[id].hull.last > last) held.push_back(id);
    }
    if (region.height > goal) regions.push_back(std::move(region));
  }
  std::stable_sort(regions.begin(), regions.end(), [](const Region &one, const Region &other) {
    return one.height > other.height;
  });
  return regions;
}

void Regions::Lower(Bases &bases, Bytes goal, Work allowance, int threads, Budget &budget) {
  budget.Spend(kWorkToCutBlock * strip_.Count());
  const std::vector<Region> regions = Cut(bases, goal);
  for (std::size_t next = 0;
       next < regions.size() && regions[next].height > goal && !budget.Exhausted();) {
    const int count =
        static_cast<int>(std::min<std::size_t>(kRegionsAtOnce, regions.size() - next));
    std::vector<Random> randoms;
    for (int index = 0; index < count; ++index) randoms.push_back(random_.Fork());
    std::vector<Bytes> heights(count);
    InParallel(count, threads, std::min(allowance, budget.left() / count + 1), budget,
               [&](int index, Budget &own) {
                 heights[index] = LowerOne(regions[next + index], bases, goal, randoms[index], own);
               });
    // No other region need go below one that is stuck.
    goal = std::max(goal, *std::max_element(heights.begin(), heights.end()));
    next += count;
  }
}

// Writes only the bases of blocks that no other region holds.
Bytes Regions::LowerOne(const Region &region, Bases &bases, Bytes goal, Random random,
                        Budget &budget) const {
  if (region.height <= goal) return region.height;
  Strip part = strip_.Select(region.blocks);
  Bases start;
  for (BlockId inner = 0; inner < part.Count(); ++inner) {
    const Span hull = strip_.blocks[region.blocks[inner]].hull;
    start.push_back(bases[region.blocks[inner]]);
    if (hull.first < region.sections.first || hull.last > region.sections.last) {
      part.blocks[inner].least = part.blocks[inner].most = start.back();
    }
  }
  goal = std::max(goal, part.LowerBound());
  WindowSearch search(part, start, random.Fork());
  Budget for_windows = budget.Fork(budget.left() / 2);
  search.Run(goal, for_windows);
  budget.Spend(for_windows.spent());
  if (search.height() > goal && !budget.Exhausted() && Pile::Affords(part)) {
    Stacker stacker(part, goal, false, random.Fork());
    if (stacker.Run(budget) == Verdict::kFits) search.Offer(stacker.Result(), goal);
  }
  search.Run(goal, budget);
  for (BlockId inner = 0; inner < part.Count(); ++inner) {
    if (search.bases()[inner] != start[inner]) bases[region.blocks[inner]] = search.bases()[inner];
  }
  return search.height();
}

}  // namespace snugfit
