// First fit that suits the cache. Time is cut into slices as long as the average block, so a block
// is listed in about two, and each list is sorted by address and read in one sweep. The order only
// matters among blocks that share a slice, so the slices are finished roughly from left to right.
#include <algorithm>

#include "strip/greedy.h"

namespace snugfit {
namespace {

constexpr Work kWorkToFitBlock = 200;

struct Taken {
  Span span;
  Range range;
};

struct Slice {
  std::vector<Ticket> waiting;  // The next is at the back.
  std::vector<Taken> taken;
};

class Slices {
 public:
  Slices(const Strip &strip, const Blocks &order) : strip_(strip) {
    std::int64_t durations = 0;
    for (const Block &block : strip.blocks) durations += block.Duration();
    width_ = static_cast<int>(durations / strip.Count()) + 4;
    slices_.resize(strip.sections / width_ + 1);
    std::vector<int> ranks(order.size());
    for (int rank = 0; rank < strip.Count(); ++rank) ranks[order[rank]] = rank;
    for (BlockId id = 0; id < strip.Count(); ++id) {
      const Span own = SlicesOf(id);
      for (int at = own.first; at < own.last; ++at) {
        slices_[at].waiting.push_back(TicketOf(ranks[id], id));
      }
    }
    for (Slice &slice : slices_) std::sort(slice.waiting.rbegin(), slice.waiting.rend());
  }

  std::optional<Bases> PlaceAll(Budget &budget) {
    // A block that is wanted, and its slices in which it may not have come to the front yet.
    struct Wanted {
      BlockId id;
      Span unchecked;
    };
    Bases bases(strip_.blocks.size());
    std::vector<Wanted> wanted;
    for (Slice &slice : slices_) {
      while (!slice.waiting.empty()) {
        if (wanted.empty()) wanted.push_back({NextIn(slice), SlicesOf(NextIn(slice))});
        auto &[id, unchecked] = wanted.back();
        if (unchecked.first == unchecked.last) {
          bases[id] = Place(id, budget);
          wanted.pop_back();
          if (budget.Exhausted()) return std::nullopt;
        } else if (const BlockId next = NextIn(slices_[unchecked.first]); next == id) {
          ++unchecked.first;
        } else {
          wanted.push_back({next, SlicesOf(next)});
        }
      }
      slice = {};
    }
    return bases;
  }

 private:
  static BlockId NextIn(const Slice &slice) { return HolderOf(slice.waiting.back()); }

  Span SlicesOf(BlockId id) const {
    const Span hull = strip_.blocks[id].hull;
    return {hull.first / width_, (hull.last - 1) / width_ + 1};
  }

  Bytes Place(BlockId id, Budget &budget) {
    const Block &block = strip_.blocks[id];
    const Span hull = block.hull, own = SlicesOf(id);
    cursors_.assign(own.last - own.first, 0);
    Bytes base = block.least;
    Work work = kWorkToFitBlock;
    // Go round the slices until all of them in a row leave the base where it is.
    for (std::size_t at = 0, cleared = 0; cleared < cursors_.size(); work += 4) {
      const std::vector<Taken> &taken = slices_[own.first + at].taken;
      const Bytes before = base;
      std::size_t next = cursors_[at];
      for (; next < taken.size() && taken[next].range.start < base + block.size; ++next) {
        const auto &[span, range] = taken[next];
        const bool meets = (span.first < hull.last) & (hull.first < span.last);
        base = std::max(base, range.end * meets);
      }
      work += next - cursors_[at];
      cursors_[at] = next;
      base = block.alignment.AlignUp(base);
      cleared = base == before ? cleared + 1 : 0;
      if (++at == cursors_.size()) at = 0;
    }
    for (std::size_t at = 0; at < cursors_.size(); ++at) {
      auto &[waiting, taken] = slices_[own.first + at];
      taken.reserve(taken.size() + waiting.size());
      waiting.pop_back();
      auto place = taken.begin() + cursors_[at];
      while (place != taken.begin() && (place - 1)->range.start > base) --place;
      work += (taken.end() - place) / 4;
      taken.insert(place, {hull, {base, base + block.size}});
    }
    budget.Spend(work);
    return base;
  }

  const Strip &strip_;
  int width_;
  std::vector<Slice> slices_;
  std::vector<std::size_t> cursors_;  // Scratch space of Place: how far each list has been read.
};

}  // namespace

std::optional<Bases> FirstFit(const Strip &strip, const Blocks &order, Budget &budget) {
  return Slices(strip, order).PlaceAll(budget);
}

}  // namespace snugfit
