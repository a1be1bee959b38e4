#include "common/instance.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "common/disjoint_sets.h"

namespace snugfit {
namespace {

template <typename T>
void SortAndDeduplicate(std::vector<T> &items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

void ReadGroups(const Tables &tables, Instance &instance) {
  for (std::size_t row = 0; row < tables.pieces.rows; ++row) {
    const auto *cells = tables.pieces[row];
    const Piece piece{static_cast<GroupId>(cells[0]), cells[1], cells[2], {}, {}, {}};
    instance.groups.resize(std::max<std::size_t>(instance.groups.size(), piece.group + 1));
    Group &group = instance.groups[piece.group];
    group.pieces.push_back(static_cast<PieceId>(row));
    group.extent = std::max(group.extent, piece.shift + piece.size);
    instance.pieces.push_back(piece);
  }
  for (GroupId id : tables.fixed) instance.groups[id].fixed = true;
  instance.granules.assign(instance.capacities.size(), 0);
  for (std::size_t row = 0; row < tables.choices.rows; ++row) {
    const auto *cells = tables.choices[row];
    const Choice choice{{cells[2], cells[3]}, static_cast<PoolId>(cells[1]), cells[4]};
    Group &group = instance.groups[cells[0]];
    group.choices.push_back(choice);
    Bytes &granule = instance.granules[choice.pool];
    for (PieceId id : group.pieces) {
      granule =
          std::gcd(granule, std::gcd(choice.modulus, choice.residue + instance.pieces[id].shift));
    }
  }
  for (Bytes &granule : instance.granules) granule = std::max<Bytes>(granule, 1);
}

void ReadLifetimes(const Table<3> &lifetimes, Instance &instance) {
  std::vector<const std::int64_t *> rows;
  std::vector<Time> &times = instance.times;
  for (std::size_t row = 0; row < lifetimes.rows; ++row) {
    const auto *cells = lifetimes[row];
    if (cells[1] == cells[2] || instance.pieces[cells[0]].size == 0) continue;
    rows.push_back(cells);
    times.insert(times.end(), {cells[1], cells[2]});
  }
  SortAndDeduplicate(times);
  const auto section = [&](Time time) {
    return static_cast<int>(std::lower_bound(times.begin(), times.end(), time) - times.begin());
  };
  for (const auto *cells : rows) {
    instance.pieces[cells[0]].spans.push_back({section(cells[1]), section(cells[2])});
  }
  for (Piece &piece : instance.pieces) Unite(piece.spans);
}

bool CanClash(const Piece &one, const Piece &other) {
  return one.group != other.group && one.size > 0 && other.size > 0;
}

void ReadConflicts(const Table<2> &conflicts, std::vector<Piece> &pieces) {
  for (std::size_t row = 0; row < conflicts.rows; ++row) {
    const auto one = static_cast<PieceId>(conflicts[row][0]);
    const auto other = static_cast<PieceId>(conflicts[row][1]);
    if (!CanClash(pieces[one], pieces[other])) continue;
    pieces[one].conflicts.push_back(other);
    pieces[other].conflicts.push_back(one);
  }
  for (Piece &piece : pieces) SortAndDeduplicate(piece.conflicts);
}

void ReadOverlaps(const Table<3> &overlaps, Instance &instance) {
  std::vector<std::tuple<PieceId, PieceId, Bytes>> sorted;
  for (std::size_t row = 0; row < overlaps.rows; ++row) {
    const auto *cells = overlaps[row];
    sorted.emplace_back(static_cast<PieceId>(cells[0]), static_cast<PieceId>(cells[1]), cells[2]);
  }
  std::sort(sorted.begin(), sorted.end());
  for (const auto &[lower, upper, distance] : sorted) {
    std::vector<Overlap> &known = instance.pieces[lower].overlaps;
    if (!instance.Conflict(lower, upper) || (!known.empty() && known.back().upper == upper))
      continue;
    known.push_back({upper, distance});
    instance.pieces[lower].shares = instance.pieces[upper].shares = true;
  }
}

std::vector<Part> IndependentParts(const Instance &instance) {
  DisjointSets sets(instance.capacities.size());
  for (const Group &group : instance.groups) {
    for (const Choice &choice : group.choices) sets.Join(choice.pool, group.choices[0].pool);
  }
  std::vector<Part> parts(instance.capacities.size());
  for (PoolId pool = 0; pool < static_cast<PoolId>(parts.size()); ++pool) {
    parts[sets.Find(pool)].pools.push_back(pool);
  }
  for (GroupId id : instance.AllGroups()) {
    parts[sets.Find(instance.groups[id].choices[0].pool)].groups.push_back(id);
  }
  const auto unused = [](const Part &part) { return part.groups.empty(); };
  parts.erase(std::remove_if(parts.begin(), parts.end(), unused), parts.end());
  return parts;
}

}  // namespace

void Unite(std::vector<Span> &spans) {
  std::sort(spans.begin(), spans.end(),
            [](Span one, Span other) { return one.first < other.first; });
  std::size_t kept = 0;
  for (Span span : spans) {
    if (kept > 0 && span.first <= spans[kept - 1].last) {
      spans[kept - 1].last = std::max(spans[kept - 1].last, span.last);
    } else {
      spans[kept++] = span;
    }
  }
  spans.resize(kept);
}

const Choice *Group::ChoiceOf(PoolId pool) const {
  for (const Choice &choice : choices) {
    if (choice.pool == pool) return &choice;
  }
  return nullptr;
}

Instance::Instance(const Tables &tables) : capacities(tables.capacities) {
  ReadGroups(tables, *this);
  ReadLifetimes(tables.lifetimes, *this);
  ReadConflicts(tables.conflicts, pieces);
  ReadOverlaps(tables.overlaps, *this);
  parts = IndependentParts(*this);
  pools_by_capacity.resize(capacities.size());
  std::iota(pools_by_capacity.begin(), pools_by_capacity.end(), 0);
  std::stable_sort(pools_by_capacity.begin(), pools_by_capacity.end(),
                   [&](PoolId one, PoolId other) { return capacities[one] < capacities[other]; });
}

Bytes Instance::Clearance(PieceId lower, PieceId upper) const {
  const std::vector<Overlap> &overlaps = pieces[lower].overlaps;
  const auto found = std::partition_point(overlaps.begin(), overlaps.end(),
                                          [&](const Overlap &each) { return each.upper < upper; });
  return found != overlaps.end() && found->upper == upper ? found->distance : pieces[lower].size;
}

bool Instance::Conflict(PieceId one, PieceId other) const {
  const Piece &left = pieces[one], &right = pieces[other];
  if (!CanClash(left, right)) return false;
  if (std::binary_search(left.conflicts.begin(), left.conflicts.end(), other)) return true;
  auto mine = left.spans.begin(), theirs = right.spans.begin();
  while (mine != left.spans.end() && theirs != right.spans.end()) {
    if (mine->first < theirs->last && theirs->first < mine->last) return true;
    ++(mine->last < theirs->last ? mine : theirs);
  }
  return false;
}

Groups Instance::AllGroups() const {
  Groups all(groups.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

const Choice &Instance::LastResort(GroupId group) const {
  const std::vector<Choice> &choices = groups[group].choices;
  return *std::max_element(choices.begin(), choices.end(), [&](const auto &one, const auto &other) {
    return std::tie(capacities[one.pool], one.pool) < std::tie(capacities[other.pool], other.pool);
  });
}

Score::Score(const Instance &instance, const Groups &groups, const Slots &slots)
    : sizes(instance.capacities.size()) {
  for (GroupId id : groups) {
    const Slot slot = slots[id];
    sizes[slot.pool] = std::max(sizes[slot.pool], slot.base + instance.groups[id].extent);
    price += instance.groups[id].ChoiceOf(slot.pool)->price;
  }
  for (PoolId pool : instance.pools_by_capacity) {
    overflows.push_back(std::max<Bytes>(0, sizes[pool] - instance.capacities[pool]));
  }
}

bool Score::operator<(const Score &other) const {
  if (overflows != other.overflows) return overflows < other.overflows;
  if (price != other.price) return price < other.price;
  return std::lexicographical_compare(sizes.rbegin(), sizes.rend(), other.sizes.rbegin(),
                                      other.sizes.rend());
}

Bytes Score::Overflow() const {
  return std::accumulate(overflows.begin(), overflows.end(), Bytes{0});
}

Bytes Score::Total() const { return std::accumulate(sizes.begin(), sizes.end(), Bytes{0}); }

}  // namespace snugfit
