#include "strip/windows.h"

#include <algorithm>

#include "strip/skyline.h"
#include "strip/stacker.h"

namespace snugfit {
namespace {

constexpr int kSmallestWindow = 16;
constexpr int kLargestWindow = 1024;
constexpr Work kWorkPerWindowBlock = 3000;
// A move aims to close all of the gap, or half, or down to 2^(1 - kStepScales) of it.
constexpr int kStepScales = 9;
constexpr int kStirPercent = 10;

}  // namespace

WindowSearch::WindowSearch(const Strip &strip, const Bases &bases, Random random)
    : strip_(strip), random_(random), granule_(strip.Granule()), window_size_(4 * kSmallestWindow) {
  Settle(SortedBy(bases));
}

void WindowSearch::Offer(const Bases &bases, Bytes height) {
  if (height < height_) Settle(SortedBy(bases));
}

void WindowSearch::Settle(Blocks order) {
  order_ = std::move(order);
  bases_ = Dropped(strip_, order_);
  height_ = strip_.Height(bases_);
}

void WindowSearch::Run(Bytes goal, Budget &budget) {
  while (height_ > goal && !budget.Exhausted()) {
    const Bytes step = std::max(granule_, (height_ - goal) >> random_.Below(kStepScales));
    // A move that only keeps the height still stirs the placement.
    Move(random_.Percent(kStirPercent) ? height_ : height_ - step, budget);
  }
}

void WindowSearch::Move(Bytes target, Budget &budget) {
  const Work sorting = Work{20} * strip_.Count() * HighestBit(2 * strip_.Count());
  budget.Spend(sorting);
  const Bases hung = Hung(target);
  // Any blend of the lowest and the highest placement lists a block after those under it, and each
  // leads to other windows.
  Bases keys = Hung(height_);
  const auto blend = random_.Below(3);
  for (BlockId id = 0; id < strip_.Count(); ++id) {
    keys[id] = blend * keys[id] + (2 - blend) * bases_[id] + strip_.blocks[id].size;
  }
  order_ = SortedBy(keys);

  Cut cut = CutAround(PickLink(hung), window_size_ / 2 + random_.Below(window_size_));
  std::sort(cut.window.begin(), cut.window.end());
  const bool upside_down = random_.Percent(50);
  Stacker stacker(Between(cut, hung, target), target, upside_down, random_.Fork());
  Budget dives = budget.Fork(sorting + kWorkPerWindowBlock * cut.window.size());
  const Verdict verdict = stacker.Run(dives);
  budget.Spend(dives.spent());

  // Windows grow while they are proved too tight, and shrink while they are too hard to decide.
  if (verdict == Verdict::kImpossible) window_size_ += window_size_ / 16 + 1;
  if (verdict == Verdict::kUnknown) window_size_ -= window_size_ / 16 + 1;
  window_size_ =
      std::max(kSmallestWindow, std::min({window_size_, 2 * strip_.Count(), kLargestWindow}));
  if (verdict != Verdict::kFits) return;
  for (BlockId inner : SortedBy(stacker.Result())) cut.under.push_back(cut.window[inner]);
  cut.under.insert(cut.under.end(), cut.over.begin(), cut.over.end());
  Settle(std::move(cut.under));
}

// The highest base of each block, were those over it to hang from `target`.
Bases WindowSearch::Hung(Bytes target) const {
  Bases hung(bases_.size());
  Ceiling ceiling(strip_, target);
  for (auto id = order_.rbegin(); id != order_.rend(); ++id) {
    ceiling.Put(strip_.blocks[*id], hung[*id] = ceiling.HighestBase(strip_.blocks[*id]));
  }
  return hung;
}

// One of the blocks with the least room to rise.
BlockId WindowSearch::PickLink(const Bases &hung) {
  Blocks links;
  Bytes least_room = kUnlimited;
  for (BlockId id = 0; id < strip_.Count(); ++id) {
    const Bytes room = hung[id] - bases_[id];
    if (strip_.blocks[id].least == strip_.blocks[id].most || room > least_room) continue;
    if (room < least_room) links.clear(), least_room = room;
    links.push_back(id);
  }
  return links.empty() ? 0 : random_.Pick(links);
}

// The window takes blocks in order from those that meet a stretch of time. It may also spread
// beyond the stretch, to those that rest on it. A block that has to stay over it shuts out in turn
// all that rest on that one.
WindowSearch::Cut WindowSearch::CutAround(BlockId link, int count) {
  const Span hull = strip_.blocks[link].hull;
  const int centre = hull.first + random_.Below(hull.last - hull.first);
  const int reach = strip_.sections >> random_.Below(HighestBit(strip_.sections) + 1);
  const Span stretch{centre - static_cast<int>(random_.Below(reach)),
                     centre + 1 + static_cast<int>(random_.Below(reach))};
  const bool spreads = random_.Percent(50);
  const auto in_stretch = [&](const Block &block) {
    return block.hull.first < stretch.last && stretch.first < block.hull.last;
  };
  auto next = std::find(order_.begin(), order_.end(), link);
  for (int earlier = random_.Below(count); earlier > 0 && next != order_.begin();) {
    earlier -= in_stretch(strip_.blocks[*--next]);
  }

  Cut cut{{order_.begin(), next}, {}, {}};
  Bits on_window(strip_.sections), shut(strip_.sections);
  for (; next != order_.end() && static_cast<int>(cut.window.size()) < count; ++next) {
    const Block &block = strip_.blocks[*next];
    bool is_shut = false, rests_on_window = false;
    for (Span span : strip_.SpansOf(block)) {
      is_shut = is_shut || shut.Meets(span);
      rests_on_window = rests_on_window || on_window.Meets(span);
    }
    const bool joins = !is_shut && (in_stretch(block) || (spreads && rests_on_window));
    if (!joins && !is_shut && !rests_on_window) {
      cut.under.push_back(*next);
      continue;
    }
    (joins ? cut.window : cut.over).push_back(*next);
    for (Span span : strip_.SpansOf(block)) (joins ? on_window : shut).Add(span);
  }
  cut.over.insert(cut.over.end(), next, order_.end());
  return cut;
}

// The window's blocks, each kept to the bases that the rest leaves it.
Strip WindowSearch::Between(const Cut &cut, const Bases &hung, Bytes target) const {
  Floor floor(strip_);
  for (BlockId id : cut.under) floor.Put(strip_.blocks[id], bases_[id]);
  Ceiling ceiling(strip_, target);
  for (auto id = cut.over.rbegin(); id != cut.over.rend(); ++id) {
    ceiling.Put(strip_.blocks[*id], hung[*id]);
  }
  Strip window = strip_.Select(cut.window);
  for (BlockId inner = 0; inner < window.Count(); ++inner) {
    const Block &block = strip_.blocks[cut.window[inner]];
    window.blocks[inner].least = floor.LowestBase(block);
    window.blocks[inner].most = ceiling.HighestBase(block);
  }
  return window;
}

}  // namespace snugfit
