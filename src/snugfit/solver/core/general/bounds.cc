#include "general/bounds.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "common/budget.h"
#include "common/disjoint_sets.h"

namespace snugfit {
namespace {

// The bytes in any of `ranges`.
Bytes Covered(std::vector<Range> &ranges) {
  std::sort(ranges.begin(), ranges.end(),
            [](Range one, Range other) { return one.start < other.start; });
  Bytes covered = 0, reached = 0;
  for (Range range : ranges) {
    covered += std::max<Bytes>(0, range.end - std::max(range.start, reached));
    reached = std::max(reached, range.end);
  }
  return covered;
}

// What overlaps let two groups share.
struct Contact {
  std::map<GroupId, std::vector<Range>> exposed;  // Where the other group may reach into each.
  std::map<std::pair<PieceId, PieceId>, Bytes> by_pieces;

  Bytes MostShared() {
    Bytes most = 0;
    for (const auto &[pieces, bytes] : by_pieces) most = std::min(most + bytes, kUnlimited);
    for (auto &[group, ranges] : exposed) most = std::min(most, Covered(ranges));
    return most;
  }
};

// The fewest bytes that pieces, all live at once, can cover. A union is at least the sum of its
// sets less their pairwise intersections; the sets are the groups, and two groups intersect only
// as far as overlaps allow. For two pieces, this is exact.
Bytes LeastCovered(const Instance &instance, const std::set<PieceId> &live, Bytes granule) {
  const auto padded = [&](PieceId id) { return RoundUp(instance.pieces[id].size, granule); };
  if (live.size() == 1) return padded(*live.begin());
  std::map<GroupId, std::vector<Range>> ranges;
  std::map<std::pair<GroupId, GroupId>, Contact> contacts;
  for (PieceId id : live) {
    const Piece &lower = instance.pieces[id];
    const Bytes end = lower.shift + padded(id);
    ranges[lower.group].push_back({lower.shift, end});
    for (const Overlap &overlap : lower.overlaps) {
      if (!live.count(overlap.upper)) continue;
      const Piece &upper = instance.pieces[overlap.upper];
      const Bytes room = padded(id) - RoundUp(overlap.distance, granule);
      const Bytes shared = std::min(room, padded(overlap.upper));
      Contact &contact = contacts[std::minmax(lower.group, upper.group)];
      contact.exposed[lower.group].push_back({end - room, end});
      contact.exposed[upper.group].push_back({upper.shift, upper.shift + shared});
      Bytes &either_way = contact.by_pieces[std::minmax(id, overlap.upper)];
      either_way = std::max(either_way, shared);
    }
  }
  Bytes sum = 0, largest = 0;
  for (auto &[group, own] : ranges) {
    const Bytes covered = Covered(own);
    sum += covered;
    largest = std::max(largest, covered);
  }
  for (auto &[groups, contact] : contacts) sum = std::max(largest, sum - contact.MostShared());
  return sum;
}

struct Event {
  int section;
  bool begins;
  PieceId piece;
};

// Sweeps the sections. Pieces joined by ties or overlaps form a family, which shares no byte with
// another, so only the families that change need counting again. Sizes are padded to `granule`,
// but for the topmost piece's.
Peak PeakInTime(const Instance &instance, const std::vector<PieceId> &pieces, Bytes granule) {
  DisjointSets families(instance.groups.size());
  std::vector<Event> events;
  for (PieceId id : pieces) {
    const Piece &piece = instance.pieces[id];
    for (const Overlap &overlap : piece.overlaps) {
      families.Join(piece.group, instance.pieces[overlap.upper].group);
    }
    for (Span span : piece.spans) {
      events.insert(events.end(), {{span.first, true, id}, {span.last, false, id}});
    }
  }
  std::sort(events.begin(), events.end(),
            [](const Event &one, const Event &other) { return one.section < other.section; });

  std::vector<std::set<PieceId>> live(instance.groups.size());
  std::vector<Bytes> covered(instance.groups.size());
  std::map<Bytes, int> paddings{{0, 1}};
  std::set<int> changed;
  Bytes total = 0;
  Peak peak;
  int peak_section = -1;
  for (auto event = events.begin(); event != events.end();) {
    const int section = event->section;
    for (; event != events.end() && event->section == section; ++event) {
      const Piece &piece = instance.pieces[event->piece];
      const int family = families.Find(piece.group);
      const Bytes padding = RoundUp(piece.size, granule) - piece.size;
      changed.insert(family);
      if (event->begins) {
        live[family].insert(event->piece);
        ++paddings[padding];
      } else {
        live[family].erase(event->piece);
        if (--paddings[padding] == 0) paddings.erase(padding);
      }
    }
    for (int family : changed) {
      total -= covered[family];
      covered[family] = LeastCovered(instance, live[family], granule);
      total += covered[family];
    }
    changed.clear();
    const Bytes bytes = total - paddings.rbegin()->first;
    if (bytes > peak.bytes) peak.bytes = bytes, peak_section = section;
  }
  for (PieceId id : pieces) {
    for (Span span : instance.pieces[id].spans) {
      if (span.first > peak_section || peak_section >= span.last) continue;
      peak.time = instance.times[peak_section];
      peak.pieces.push_back(id);
    }
  }
  return peak;
}

// Grows a clique around each piece that has listed conflicts, largest pieces first. The heaviest
// clique is NP-hard to find, but any clique is a bound.
Peak PeakInConflicts(const Instance &instance, std::vector<PieceId> pieces, Bytes granule) {
  const auto larger = [&](PieceId one, PieceId other) {
    return std::tie(instance.pieces[one].size, one) > std::tie(instance.pieces[other].size, other);
  };
  const auto disjoint = [&](PieceId one, PieceId other) {
    return instance.Conflict(one, other) &&
           instance.Clearance(one, other) == instance.pieces[one].size &&
           instance.Clearance(other, one) == instance.pieces[other].size;
  };
  std::vector<bool> included(instance.pieces.size());
  Work listed = 0;
  for (PieceId id : pieces) included[id] = true, listed += instance.pieces[id].conflicts.size();
  if (listed == 0) return {};
  Budget budget(100'000 + 4 * listed);
  std::sort(pieces.begin(), pieces.end(), larger);
  Peak peak;
  for (PieceId seed : pieces) {
    if (budget.Exhausted()) break;
    std::vector<PieceId> candidates = instance.pieces[seed].conflicts, clique{seed};
    std::sort(candidates.begin(), candidates.end(), larger);
    for (PieceId candidate : candidates) {
      const auto joins = [&](PieceId member) {
        return budget.Spend(1), disjoint(member, candidate);
      };
      if (included[candidate] && std::all_of(clique.begin(), clique.end(), joins)) {
        clique.push_back(candidate);
      }
    }
    Bytes padded = 0, most_padding = 0;
    for (PieceId id : clique) {
      const Bytes size = instance.pieces[id].size;
      padded += RoundUp(size, granule);
      most_padding = std::max(most_padding, RoundUp(size, granule) - size);
    }
    if (padded - most_padding > peak.bytes) peak = {padded - most_padding, std::nullopt, clique};
  }
  return peak;
}

// What is left of a peak when `room` bytes of it go elsewhere. If its pieces share no bytes, the
// largest of them have to go whole or not at all.
Bytes LeastSpilled(const Instance &instance, const Peak &peak, Bytes room) {
  constexpr std::size_t kMostTakenWhole = 12;
  std::vector<Bytes> sizes;
  std::set<GroupId> groups;
  for (PieceId id : peak.pieces) {
    const Piece &piece = instance.pieces[id];
    if (piece.shares || !groups.insert(piece.group).second) {
      return std::max<Bytes>(0, peak.bytes - room);
    }
    sizes.push_back(piece.size);
  }
  std::sort(sizes.rbegin(), sizes.rend());
  sizes.resize(std::min(sizes.size(), kMostTakenWhole));
  const Bytes divisible = peak.bytes - std::accumulate(sizes.begin(), sizes.end(), Bytes{0});
  std::vector<Bytes> sums{0};
  for (Bytes size : sizes) {
    for (std::size_t at = 0, count = sums.size(); at < count; ++at) {
      if (sums[at] + size <= room) sums.push_back(sums[at] + size);
    }
  }
  return peak.bytes - std::min(room, *std::max_element(sums.begin(), sums.end()) + divisible);
}

}  // namespace

Groups ConfinedTo(const Instance &instance, const Part &part, PoolId pool) {
  Groups confined;
  for (GroupId id : part.groups) {
    const Group &group = instance.groups[id];
    PoolId only = instance.LastResort(id).pool;
    int with_room = 0;
    for (const Choice &choice : group.choices) {
      if (choice.residue + group.extent <= instance.capacities[choice.pool])
        only = choice.pool, ++with_room;
    }
    if (with_room <= 1 && only == pool) confined.push_back(id);
  }
  return confined;
}

Peak HighestPeak(const Instance &instance, const Groups &groups, PoolId pool) {
  constexpr std::size_t kMostGranules = 6;
  Peak widest;
  std::map<Bytes, std::vector<PieceId>> by_granule{{1, {}}};
  for (GroupId id : groups) {
    const Group &group = instance.groups[id];
    Alignment base{1, 0};
    if (pool != kNoPool) base = *group.ChoiceOf(pool);
    if (base.residue + group.extent > widest.bytes) {
      widest = {base.residue + group.extent, std::nullopt, group.pieces};
    }
    for (PieceId piece : group.pieces) {
      const Bytes start = base.residue + instance.pieces[piece].shift;
      by_granule[std::gcd(base.modulus, start)].push_back(piece);
    }
  }
  // Each alignment gives a bound: the pieces that keep to it, padded to it.
  Peak peak;
  const auto consider = [&](Peak other) {
    if (other.bytes > peak.bytes) peak = std::move(other);
  };
  std::size_t tried = 0;
  for (const auto &[granule, unused] : by_granule) {
    if (++tried > kMostGranules) break;
    std::vector<PieceId> pieces;
    for (const auto &[multiple, aligned] : by_granule) {
      if (multiple % granule == 0) pieces.insert(pieces.end(), aligned.begin(), aligned.end());
    }
    consider(PeakInTime(instance, pieces, granule));
    consider(PeakInConflicts(instance, pieces, granule));
  }
  consider(widest);
  return peak;
}

Bytes LeastSize(const Instance &instance, const Part &part, PoolId pool) {
  const Bytes confined = HighestPeak(instance, ConfinedTo(instance, part, pool), pool).bytes;
  if (part.pools.size() == 1) return confined;
  Bytes room = 0;
  for (PoolId other : part.pools) {
    if (other != pool) room = std::min(room + instance.capacities[other], kUnlimited);
  }
  return std::max(confined, LeastSpilled(instance, HighestPeak(instance, part.groups), room));
}

Bytes LeastTotal(const Instance &instance) {
  Bytes total = 0;
  for (const Part &part : instance.parts) {
    Bytes confined = 0;
    for (PoolId pool : part.pools) {
      confined += HighestPeak(instance, ConfinedTo(instance, part, pool), pool).bytes;
    }
    const Bytes together = part.pools.size() > 1 ? HighestPeak(instance, part.groups).bytes : 0;
    total += std::max(confined, together);
  }
  return total;
}

bool ExceedsCapacities(const Instance &instance, const Part &part) {
  return std::any_of(part.pools.begin(), part.pools.end(), [&](PoolId pool) {
    return LeastSize(instance, part, pool) > instance.capacities[pool];
  });
}

}  // namespace snugfit
