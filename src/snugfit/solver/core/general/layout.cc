#include "general/layout.h"

namespace snugfit {
namespace {

constexpr Work kWorkToDescendTree = 12;

std::vector<PieceId> SharingPieces(const Instance &instance) {
  std::vector<PieceId> pieces;
  for (PieceId id = 0; id < static_cast<PieceId>(instance.pieces.size()); ++id) {
    if (instance.pieces[id].shares) pieces.push_back(id);
  }
  return pieces;
}

}  // namespace

Layout::Layout(const Instance &instance, const Groups &groups, Budget &budget)
    : instance_(instance),
      budget_(budget),
      slots_(instance.groups.size()),
      pools_(instance.capacities.size(),
             {Occupancy(instance.times.size()), Occupancy(instance.times.size())}),
      sharing_pieces_(instance, SharingPieces(instance)) {
  budget.Spend(instance.pieces.size());
  for (GroupId id : groups) {
    if (instance.groups[id].fixed) Place(id, FirstFit(id));
  }
}

void Layout::CollectObstacles(GroupId group, const Choice &choice) {
  const PoolId pool = choice.pool;
  obstacles_.assign({{&banned_bases_, 0, 1, choice}});
  banned_bases_ = {};
  for (PieceId id : instance_.groups[group].pieces) {
    const Piece &piece = instance_.pieces[id];
    sets_.clear();
    others_ = piece.conflicts;
    for (Span span : piece.spans) {
      pools_[pool].plain.Collect(span, sets_);
      if (piece.shares) {
        sharing_pieces_.Collect(span, others_);
      } else {
        pools_[pool].sharing.Collect(span, sets_);
      }
    }
    const Alignment alignment = choice.Shifted(piece.shift);
    for (const RangeSet *set : sets_)
      obstacles_.push_back({set, piece.shift, piece.size, alignment});
    for (PieceId other : others_) {
      const Slot slot = slots_[instance_.pieces[other].group];
      if (slot.pool != pool) continue;
      const Range banned = RuleBetween(instance_, id, other).banned;
      if (banned.start < banned.end) {
        banned_bases_.Add({slot.base + banned.start, slot.base + banned.end});
      }
    }
    budget_.Spend(2 * others_.size() + kWorkToDescendTree * piece.spans.size());
  }
}

Bytes Layout::LowestBase(GroupId group, const Choice &choice, Bytes floor) {
  if (instance_.groups[group].fixed) return choice.residue;
  CollectObstacles(group, choice);
  Work work = 0;
  Bytes base = choice.AlignUp(floor);
  // Go round the obstacles until all of them in a row leave the base where it is.
  for (std::size_t next = 0, cleared = 0; cleared < obstacles_.size(); ++cleared) {
    const auto &[taken, shift, size, alignment] = obstacles_[next];
    const Bytes free = taken->NextGap(base + shift, size, alignment, work) - shift;
    if (free != base) base = free, cleared = 0;
    if (++next == obstacles_.size()) next = 0;
  }
  budget_.Spend(work);
  return base;
}

Slot Layout::FirstFit(GroupId id) {
  const Group &group = instance_.groups[id];
  for (const Choice &choice : group.choices) {
    const Bytes base = LowestBase(id, choice);
    if (base + group.extent <= instance_.capacities[choice.pool]) return {choice.pool, base};
  }
  const Choice &choice = instance_.LastResort(id);
  return {choice.pool, LowestBase(id, choice)};
}

void Layout::Place(GroupId group, Slot slot) {
  slots_[group] = slot;
  Work work = 0;
  for (PieceId id : instance_.groups[group].pieces) {
    const Piece &piece = instance_.pieces[id];
    const Bytes start = slot.base + piece.shift;
    // Nothing can start in the padding, and taking it lets neighbouring ranges merge.
    const Range range{start, RoundUp(start + piece.size, instance_.granules[slot.pool])};
    Occupancy &occupancy = piece.shares ? pools_[slot.pool].sharing : pools_[slot.pool].plain;
    for (Span span : piece.spans) occupancy.Add(span, range, work);
  }
  budget_.Spend(work);
}

}  // namespace snugfit
