#include "general/greedy.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <tuple>

#include "general/layout.h"

namespace snugfit {
namespace {

// For each group, the number of groups in the longest stack of overlaps that starts with it; 0 if
// it has none. A cycle of overlaps, which allows either order, cuts a stack short.
std::vector<int> OverlapStacks(const Instance &instance) {
  std::vector<int> heights(instance.groups.size()), waiting(heights);
  std::vector<Groups> lowers(heights.size());
  for (const Piece &piece : instance.pieces) {
    if (piece.shares) heights[piece.group] = 1;
    for (const Overlap &overlap : piece.overlaps) {
      lowers[instance.pieces[overlap.upper].group].push_back(piece.group);
      ++waiting[piece.group];
    }
  }
  Groups ready;
  for (GroupId id : instance.AllGroups()) {
    if (waiting[id] == 0) ready.push_back(id);
  }
  while (!ready.empty()) {
    const GroupId upper = ready.back();
    ready.pop_back();
    for (GroupId lower : lowers[upper]) {
      heights[lower] = std::max(heights[lower], heights[upper] + 1);
      if (--waiting[lower] == 0) ready.push_back(lower);
    }
  }
  return heights;
}

}  // namespace

Orders::Orders(const Instance &instance) : values_(instance.groups.size()) {
  // Conflicts by lifetime are counted from how many spans began or ended before each section.
  std::vector<std::int64_t> begun(instance.times.size() + 1), ended(begun);
  for (const Piece &piece : instance.pieces) {
    for (Span span : piece.spans) ++begun[span.first + 1], ++ended[span.last];
  }
  std::partial_sum(begun.begin(), begun.end(), begun.begin());
  std::partial_sum(ended.begin(), ended.end(), ended.begin());

  const std::vector<int> stacks = OverlapStacks(instance);
  for (GroupId id : instance.AllGroups()) {
    const Group &group = instance.groups[id];
    std::int64_t conflicts = 0, start = instance.times.size(), end = 0;
    for (PieceId piece : group.pieces) {
      conflicts += instance.pieces[piece].conflicts.size();
      for (Span span : instance.pieces[piece].spans) {
        conflicts += begun[span.last] - ended[span.first] - 1;
        start = std::min<std::int64_t>(start, span.first);
        end = std::max<std::int64_t>(end, span.last);
      }
    }
    const double size = group.extent, duration = std::max<std::int64_t>(end - start, 1);
    const double saving = group.choices.back().price - group.choices.front().price;
    // A single IEEE operation at most, so every machine computes the same value.
    const auto set = [&](Key key, double value) { values_[id][static_cast<int>(key)] = value; };
    set(Key::kSize, size);
    set(Key::kConflicts, conflicts);
    set(Key::kDuration, duration);
    set(Key::kArea, size * duration);
    set(Key::kStart, -start);
    set(Key::kEnd, end);
    set(Key::kAlignment, group.choices.front().modulus);
    set(Key::kSavingPerByte, saving / std::max(size, 1.0));
    set(Key::kOverlapsAbove, stacks[id]);
  }
}

Groups Orders::By(const std::vector<Key> &keys, Groups groups) const {
  std::sort(groups.begin(), groups.end(), [&](GroupId one, GroupId other) {
    for (Key key : keys) {
      const int column = static_cast<int>(key);
      const double mine = values_[one][column], theirs = values_[other][column];
      if (mine != theirs) return mine > theirs;
    }
    return one > other;
  });
  return groups;
}

Slots FirstFit(const Instance &instance, const Groups &order, Budget &budget) {
  Layout layout(instance, order, budget);
  for (GroupId group : order) layout.Place(group, layout.FirstFit(group));
  return layout.slots();
}

std::optional<Slots> BottomUp(const Instance &instance, const Groups &order, Budget &budget) {
  constexpr Work kWorkToQueue = 10;
  // A group's choice, the lowest base it had when last looked at, and its rank in the order.
  // Bases only rise, so an entry that is still right when it comes up is the lowest of all.
  using Entry = std::tuple<std::size_t, Bytes, std::size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  for (std::size_t rank = 0; rank < order.size(); ++rank) queue.emplace(0, 0, rank);

  Layout layout(instance, order, budget);
  while (!queue.empty()) {
    budget.Spend(kWorkToQueue);
    if (budget.Exhausted()) return std::nullopt;
    const auto [preference, floor, rank] = queue.top();
    queue.pop();
    const GroupId id = order[rank];
    const Group &group = instance.groups[id];
    if (preference == group.choices.size()) {
      layout.Place(id, layout.FirstFit(id));
      continue;
    }
    const Choice &choice = group.choices[preference];
    const Bytes base = layout.LowestBase(id, choice, floor);
    if (base + group.extent > instance.capacities[choice.pool]) {
      queue.emplace(preference + 1, 0, rank);
    } else if (base > floor) {
      queue.emplace(preference, base, rank);
    } else {
      layout.Place(id, {choice.pool, base});
    }
  }
  return layout.slots();
}

}  // namespace snugfit
