#include "strip/pile.h"

#include <algorithm>
#include <numeric>

namespace snugfit {

bool Pile::Affords(const Strip &strip) {
  constexpr std::int64_t kMostBits = 1 << 27, kMostTrail = 1 << 22;
  if (std::int64_t{strip.Count()} * (strip.Count() + strip.sections) > kMostBits) return false;
  // Placing a block records a change for each of its sections and each waiting neighbour.
  std::int64_t trail = 0;
  for (auto block = strip.blocks.begin(); block != strip.blocks.end(); ++block) {
    const auto meets = [&](const Block &later) { return later.hull.first < block->hull.last; };
    trail += std::partition_point(block, strip.blocks.end(), meets) - block;
    for (Span span : strip.SpansOf(*block)) trail += span.last - span.first;
  }
  return trail <= kMostTrail;
}

Pile::Pile(Strip strip, Bytes capacity, bool upside_down)
    : strip_(std::move(strip)),
      words_(WordsFor(strip_.Count())),
      ceilings_(strip_.sections),
      waiting_(strip_.Count()),
      deferred_at_(strip_.Count(), kNotDeferred),
      floors_(strip_.sections, -1),
      witnesses_(strip_.sections),
      changes_(strip_.sections + 1) {
  Normalise(capacity);
  if (upside_down) {
    mirror_ = 0;
    for (const Block &block : strip_.blocks) mirror_ = std::max(mirror_, block.most + block.size);
    for (Block &block : strip_.blocks) {
      const Bytes sum = mirror_ - block.size;
      block.least = sum - std::exchange(block.most, sum - block.least);
      block.alignment.residue = Alignment{block.alignment.modulus, 0}.Excess(block.least);
    }
  }
  Index();
}

// Counts padding that no block can start in as part of a size, and drops the alignments and the
// room at the top that then make no difference. All of this makes the sums tighter.
void Pile::Normalise(Bytes capacity) {
  Bytes unit = 0;
  for (const Block &block : strip_.blocks) {
    if (unit != 1)
      unit = std::gcd(unit, std::gcd(block.alignment.modulus, block.alignment.residue));
  }
  for (Block &block : strip_.blocks) {
    block.most = std::min(block.most, capacity - block.size);
    block.size = RoundUp(block.size, unit);
  }
  const Alignment granule{strip_.Granule(), 0};
  for (Block &block : strip_.blocks) {
    if (granule.modulus % block.alignment.modulus == 0) block.alignment = {1, 0};
    block.most = block.alignment.AlignDown(granule.AlignDown(block.most));
  }
}

void Pile::Index() {
  members_.resize(static_cast<std::size_t>(strip_.sections) * words_);
  neighbours_.resize(static_cast<std::size_t>(strip_.Count()) * words_);
  for (BlockId id = 0; id < strip_.Count(); ++id) {
    const Block &block = strip_.blocks[id];
    waiting_.Add(id);
    lowest_.push_back(block.least);
    for (Span span : strip_.SpansOf(block)) {
      for (int section = span.first; section < span.last; ++section) {
        members_[section * words_ + id / 64] |= BitOf(id);
        ceilings_[section] = std::max(ceilings_[section], block.most + block.size);
        witnesses_[section] = id;
      }
      work_ += (span.last - span.first) * (2 + words_ / 2) + 50;
    }
  }
  for (BlockId id = 0; id < strip_.Count(); ++id) {
    Word *const row = &neighbours_[id * words_];
    for (Span span : strip_.SpansOf(strip_.blocks[id])) {
      for (int section = span.first; section < span.last; ++section) {
        const Word *const members = &members_[section * words_];
        for (int word = 0, words = words_; word < words; ++word) row[word] |= members[word];
      }
    }
    row[id / 64] &= ~BitOf(id);
  }
  highest_floors_ = strip_.Loads();
  for (int section = 0; section < strip_.sections; ++section) {
    highest_floors_[section] = ceilings_[section] - highest_floors_[section];
  }
}

template <typename Visit>
bool Pile::ForWaiting(const std::vector<Word> &matrix, int row, const Visit &visit) {
  const Word *const cells = &matrix[row * words_];
  Work visits = words_ / 2;
  for (int at = 0, words = words_; at < words; ++at) {
    for (Word word = cells[at] & waiting_.word(at); word; word &= word - 1, ++visits) {
      if (!visit(at * 64 + LowestBit(word))) return work_ += visits, false;
    }
  }
  return work_ += visits, true;
}

bool Pile::Start() {
  const auto has_room = [](const Block &block) { return block.least <= block.most; };
  return std::all_of(strip_.blocks.begin(), strip_.blocks.end(), has_room) &&
         UpdateFloors({0, strip_.sections});
}

bool Pile::Place(BlockId id) {
  const Block &block = strip_.blocks[id];
  const Bytes base = lowest_[id], top = base + block.size;
  waiting_.Remove(id);
  placed_.push_back(id);
  for (Span span : strip_.SpansOf(block)) {
    for (int section = span.first; section < span.last; ++section) {
      highest_floors_[section] += block.size;
      Set(floors_[section], top);
    }
  }
  Span changed = block.hull;
  const bool raised = ForWaiting(neighbours_, id, [&](BlockId other) {
    if (Deferred(other)) {
      // Putting it right on top would only repeat, swapped, what has failed already.
      const bool repeats = deferred_at_[other] == base && Interchangeable(id, other);
      Set(deferred_at_[other], repeats ? top : kNotDeferred);
    }
    return lowest_[other] >= top || Raise(other, top, changed);
  });
  return raised && UpdateFloors(changed) && FitsAbove(top, changed);
}

bool Pile::Defer(BlockId id) {
  const Block &block = strip_.blocks[id];
  if (!Deferred(id)) Set(deferred_at_[id], lowest_[id]);
  Bytes lowest_base = kUnlimited, lowest_top = kUnlimited;
  ForWaiting(neighbours_, id, [&](BlockId other) {
    const Bytes size = strip_.blocks[other].size;
    lowest_base = std::min(lowest_base, lowest_[other]);
    lowest_top = std::min(lowest_top, lowest_[other] + size);
    if (size == block.size && !Deferred(other) && lowest_[other] == deferred_at_[id] &&
        Interchangeable(id, other)) {
      Set(deferred_at_[other], lowest_[other]);
    }
    return true;
  });
  // If the place that it declined stays empty, it could as well have taken it.
  if (lowest_base >= deferred_at_[id] + block.size) return Blame(block);
  Span changed = block.hull;
  return Raise(id, lowest_top, changed) && UpdateFloors(changed);
}

void Pile::Undo(Mark mark) {
  for (; trail_.size() > mark.values; trail_.pop_back())
    *trail_.back().first = trail_.back().second;
  for (; placed_.size() > mark.placed; placed_.pop_back()) {
    const Block &block = strip_.blocks[placed_.back()];
    waiting_.Add(placed_.back());
    for (Span span : strip_.SpansOf(block)) {
      for (int section = span.first; section < span.last; ++section) {
        highest_floors_[section] -= block.size;
      }
    }
  }
}

Bases Pile::Result() const {
  Bases bases = lowest_;
  for (BlockId id = 0; mirror_ >= 0 && id < strip_.Count(); ++id) {
    bases[id] = mirror_ - strip_.blocks[id].size - bases[id];
  }
  return bases;
}

// Whether the two may swap places whenever one lies right on the other.
bool Pile::Interchangeable(BlockId one_id, BlockId other_id) const {
  const Block &one = strip_.blocks[one_id], &other = strip_.blocks[other_id];
  return one.hull.first == other.hull.first && one.hull.last == other.hull.last && one.Unbroken() &&
         other.Unbroken() && one.least == other.least &&
         one.most + one.size == other.most + other.size && one.alignment.modulus == 1 &&
         other.alignment.modulus == 1;
}

bool Pile::Raise(BlockId id, Bytes base, Span &changed) {
  const Block &block = strip_.blocks[id];
  Set(lowest_[id], block.alignment.AlignUp(base));
  changed = {std::min(changed.first, block.hull.first), std::max(changed.last, block.hull.last)};
  return lowest_[id] <= block.most || Blame(block);
}

bool Pile::UpdateFloors(Span sections) {
  work_ += sections.last - sections.first;
  for (int section = sections.first; section < sections.last; ++section) {
    const Bytes before = floors_[section];
    BlockId witness = witnesses_[section];
    if (before == kUnlimited) continue;
    if (lowest_[witness] != before || !waiting_.Has(witness)) {
      Bytes floor = kUnlimited;
      ForWaiting(members_, section, [&](BlockId id) {
        if (lowest_[id] < floor) floor = lowest_[id], witness = id;
        return floor > before;
      });
      work_ += 4;
      witnesses_[section] = witness;
      if (floor != before) Set(floors_[section], floor);
      if (floor == kUnlimited) continue;
    }
    if (Slack(section) < 0) return culprit_ = section, false;
  }
  return true;
}

// Whether the blocks that cannot start below `level` have room above it. This sees early that a
// valley has too few blocks of its own to be filled to the brim.
bool Pile::FitsAbove(Bytes level, Span sections) {
  std::fill(changes_.begin() + sections.first, changes_.begin() + sections.last + 1, 0);
  Work work = sections.last - sections.first;
  const auto begun =
      std::partition_point(strip_.blocks.begin(), strip_.blocks.end(),
                           [&](const Block &block) { return block.hull.first < sections.last; });
  waiting_.ForEach({0, static_cast<int>(begun - strip_.blocks.begin())}, [&](BlockId id) {
    const Block &block = strip_.blocks[id];
    const Bytes size = lowest_[id] >= level ? block.size : 0;
    for (Span span : strip_.SpansOf(block)) {
      changes_[std::clamp(span.first, sections.first, sections.last)] += size;
      changes_[std::clamp(span.last, sections.first, sections.last)] -= size;
      work += 2;
    }
  });
  work_ += work;
  Bytes above = 0;
  for (int section = sections.first; section < sections.last; ++section) {
    above += changes_[section];
    if (above > 0 && level + above > ceilings_[section]) return culprit_ = section, false;
  }
  return true;
}

bool Pile::Blame(const Block &block) {
  culprit_ = block.hull.first;
  for (Span span : strip_.SpansOf(block)) {
    for (int section = span.first; section < span.last; ++section) {
      if (Slack(section) < Slack(culprit_)) culprit_ = section;
    }
  }
  return false;
}

}  // namespace snugfit
