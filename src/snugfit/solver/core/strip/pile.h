// A strip that is partly stacked from the bottom up, with what follows for the blocks still to
// come. Every change can be undone.
//
// Only placements in which each block rests on another, or on its least base, need be considered.
// So a block that is lowest among its neighbours either takes its lowest base (`Place`) or rests
// on one of those neighbours (`Defer`), and trying both in that order misses nothing.
#pragma once

#include <utility>
#include <vector>

#include "common/bits.h"
#include "common/budget.h"
#include "strip/strip.h"

namespace snugfit {

class Pile {
 public:
  // Whether a pile of the strip stays within some tens of megabytes.
  static bool Affords(const Strip &strip);

  struct Mark {
    std::size_t values;
    std::size_t placed;
  };

  // The blocks of `strip` must end by `capacity`.
  Pile(Strip strip, Bytes capacity, bool upside_down);

  // The trail points into the pile.
  Pile(const Pile &) = delete;
  Pile(Pile &&) = default;

  // These return false if the rest cannot fit. The pile is then of no use until it is undone.
  bool Start();
  bool Place(BlockId id);
  bool Defer(BlockId id);

  Mark Now() const { return {trail_.size(), placed_.size()}; }
  void Undo(Mark mark);

  // Sizes are padded, and all is mirrored if the pile is upside down.
  const Strip &strip() const { return strip_; }
  const Bits &waiting() const { return waiting_; }
  Bytes lowest(BlockId id) const { return lowest_[id]; }
  bool Deferred(BlockId id) const { return deferred_at_[id] != kNotDeferred; }

  // The lowest base among a section's waiting blocks, or kUnlimited if it has none.
  Bytes floor(int section) const { return floors_[section]; }
  // How many more bytes the section can leave unused.
  Bytes Slack(int section) const { return highest_floors_[section] - floors_[section]; }
  // The section that the last failure showed to be overfull.
  int culprit() const { return culprit_; }

  // Once all are placed: the bases, the right way up.
  Bases Result() const;
  Work TakeWork() { return std::exchange(work_, 0); }

 private:
  static constexpr Bytes kNotDeferred = -1;

  void Normalise(Bytes capacity);
  void Index();
  bool Interchangeable(BlockId one, BlockId other) const;
  bool Raise(BlockId id, Bytes base, Span &changed);
  bool UpdateFloors(Span sections);
  bool FitsAbove(Bytes level, Span sections);
  bool Blame(const Block &block);
  void Set(Bytes &value, Bytes to) { trail_.emplace_back(&value, std::exchange(value, to)); }

  // Calls `visit` on the waiting blocks of a row of a bit matrix, until it returns false.
  template <typename Visit>
  bool ForWaiting(const std::vector<Word> &matrix, int row, const Visit &visit);

  Strip strip_;
  int words_;
  Bytes mirror_ = -1;             // If upside down, the address that maps to 0.
  std::vector<Word> members_;     // A row for each section.
  std::vector<Word> neighbours_;  // A row for each block.
  std::vector<Bytes> ceilings_;

  Bits waiting_;
  Bases lowest_;       // For a placed block, its base.
  Bases deferred_at_;  // The base that it declined, until a neighbour is placed.
  std::vector<Bytes> floors_;
  std::vector<Bytes> highest_floors_;  // The ceiling less the waiting bytes.
  Blocks witnesses_;                   // For each section, a block that was last seen at its floor.
  std::vector<Bytes> changes_;         // Scratch space of FitsAbove.

  std::vector<std::pair<Bytes *, Bytes>> trail_;
  Blocks placed_;
  int culprit_ = 0;
  Work work_ = 0;
};

}  // namespace snugfit
