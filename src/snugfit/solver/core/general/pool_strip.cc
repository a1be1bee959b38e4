#include "general/pool_strip.h"

#include <algorithm>

#include "common/bits.h"
#include "general/neighbours.h"

namespace snugfit {
namespace {

constexpr std::size_t kMostGroupsWithConflicts = 4096;

// Which groups conflict, by their places in a list.
class ConflictGraph {
 public:
  ConflictGraph(const Instance &instance, const Groups &groups)
      : all_{0, static_cast<int>(groups.size())},
        adjacent_(groups.size(), Bits(all_.last)),
        listed_(adjacent_) {
    std::vector<int> places(instance.groups.size(), -1);
    for (int place = 0; place < all_.last; ++place) places[groups[place]] = place;
    Neighbours neighbours(instance, groups);
    Budget endless(kEndlessWork);
    for (int place = 0; place < all_.last; ++place) {
      for (const Rule &rule : neighbours.Of(groups[place], endless)) {
        adjacent_[place].Add(places[rule.other]);
      }
      for (PieceId piece : instance.groups[groups[place]].pieces) {
        for (PieceId other : instance.pieces[piece].conflicts) {
          const int other_place = places[instance.pieces[other].group];
          if (other_place >= 0) listed_[place].Add(other_place);
        }
      }
    }
  }

  // Visits cliques that between them hold every listed conflict. If the conflicts stem from
  // lifetimes, these are the sets that are live together, and they come mostly in order of time.
  template <typename Visit>
  void Cover(const Visit &visit) const {
    Bits earlier(all_.last);
    for (int vertex : SearchOrder(SearchOrder(0).back())) {
      Bits uncovered = listed_[vertex];
      uncovered.Keep(earlier);
      uncovered.ForEach(all_, [&](int seed) {
        if (!uncovered.Has(seed)) return;
        std::vector<int> clique{vertex};
        Bits candidates = adjacent_[vertex];
        candidates.Keep(earlier);
        const auto join = [&](int member) {
          clique.push_back(member);
          uncovered.Remove(member);
          candidates.Keep(adjacent_[member]);
        };
        join(seed);
        candidates.ForEach(all_, [&](int member) {
          if (candidates.Has(member)) join(member);
        });
        visit(clique);
      });
      earlier.Add(vertex);
    }
  }

 private:
  // Maximum cardinality search: next comes the vertex with the most neighbours that came already.
  std::vector<int> SearchOrder(int start) const {
    std::vector<int> order, counts(all_.last);
    for (int next = start; counts[next] >= 0;) {
      order.push_back(next);
      counts[next] = -all_.last;
      adjacent_[next].ForEach(all_, [&](int other) { ++counts[other]; });
      next = static_cast<int>(std::max_element(counts.begin(), counts.end()) - counts.begin());
    }
    return order;
  }

  Span all_;
  std::vector<Bits> adjacent_;
  std::vector<Bits> listed_;
};

}  // namespace

std::optional<PoolStrip> AsStrip(const Instance &instance, const Groups &groups, PoolId pool) {
  PoolStrip result;
  std::vector<std::vector<Span>> spans(groups.size());
  bool any_listed = false;
  for (std::size_t place = 0; place < groups.size(); ++place) {
    const Group &group = instance.groups[groups[place]];
    for (PieceId id : group.pieces) {
      const Piece &piece = instance.pieces[id];
      spans[place].insert(spans[place].end(), piece.spans.begin(), piece.spans.end());
      any_listed |= !piece.conflicts.empty();
      result.faithful &= !piece.shares && piece.size == group.extent;
    }
  }
  if (any_listed) {
    if (groups.size() > kMostGroupsWithConflicts) return std::nullopt;
    // Each clique becomes a section, after the last of time.
    int section = static_cast<int>(instance.times.size());
    ConflictGraph(instance, groups).Cover([&](const std::vector<int> &clique) {
      for (int place : clique) spans[place].push_back({section, section + 1});
      ++section;
    });
  }
  Groups included;
  for (std::size_t place = 0; place < groups.size(); ++place) {
    if (spans[place].empty()) continue;
    const Group &group = instance.groups[groups[place]];
    const Choice &choice = *group.ChoiceOf(pool);
    const Block block{group.extent,
                      {choice.modulus, choice.residue % choice.modulus},
                      choice.residue,
                      group.fixed ? choice.residue : kUnlimited};
    Unite(spans[place]);
    result.strip.Add(block, {spans[place].data(), spans[place].data() + spans[place].size()});
    included.push_back(groups[place]);
  }
  result.strip.MergeSections();
  for (BlockId origin : result.strip.Sort()) result.groups.push_back(included[origin]);
  return result;
}

}  // namespace snugfit
