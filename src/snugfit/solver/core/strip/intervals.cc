#include "strip/intervals.h"

#include <algorithm>
#include <functional>
#include <map>
#include <queue>

#include "strip/search.h"

namespace snugfit {
namespace {

// Numbers times in their order, with numbers no higher than a few times the count of rows.
class Clock {
 public:
  Clock(const Columns &columns, const std::vector<int> &rows) {
    Time latest = earliest_ = rows.empty() ? 0 : columns.lower[rows[0]];
    for (int row : rows) {
      earliest_ = std::min(earliest_, columns.lower[row]);
      latest = std::max(latest, columns.upper[row]);
    }
    if (static_cast<std::uint64_t>(latest) - earliest_ <= 4 * rows.size()) return;
    for (int row : rows) starts_.push_back(columns.lower[row]);
    std::sort(starts_.begin(), starts_.end());
  }

  // Only starts need numbers of their own: a lifetime meets those that start before it ends.
  int operator()(Time time) const {
    if (starts_.empty()) return static_cast<int>(time - earliest_);
    return static_cast<int>(std::lower_bound(starts_.begin(), starts_.end(), time) -
                            starts_.begin());
  }

 private:
  Time earliest_;
  std::vector<Time> starts_;
};

Strip StripOf(const Columns &columns, const Bytes *alignment, const std::vector<int> &rows) {
  const Clock clock(columns, rows);
  Strip strip;
  strip.blocks.reserve(rows.size());
  for (int row : rows) {
    const Span span{clock(columns.lower[row]), clock(columns.upper[row])};
    strip.Add({columns.size[row], {alignment[row], 0}}, {&span, &span + 1});
  }
  strip.MergeSections();
  return strip;
}

}  // namespace

Bytes PackIntervals(const Columns &columns, const Bytes *alignment, Bytes capacity,
                    Controls &controls, Bytes *offsets) {
  Budget budget = controls.BudgetFor(columns.rows);
  std::vector<int> rows;
  Bytes largest = 0;
  for (std::size_t row = 0; row < columns.rows; ++row) {
    if (columns.Occupies(row)) rows.push_back(static_cast<int>(row));
    largest = std::max(largest, columns.size[row]);
    offsets[row] = 0;
  }
  Strip strip = StripOf(columns, alignment, rows);
  const Blocks origins = strip.Sort();
  const auto report = [&](const Stacking &best) {
    controls.monitor.lower_bound = std::max(largest, best.lower_bound);
    controls.monitor.size = std::max(largest, best.height);
  };
  const Bytes enough = std::max(largest, controls.stop_at_fit ? capacity : 0);
  if (capacity != kUnlimited && std::max(largest, strip.LowerBound()) > capacity) {
    capacity = kUnlimited;
    if (controls.stop_at_fit) budget.Cap(kWorkWhenHopeless);
  }
  const Stacking best = SearchStrip(strip, {}, {enough, capacity, report}, controls, budget);
  for (BlockId id = 0; id < strip.Count(); ++id) offsets[rows[origins[id]]] = best.bases[id];
  return std::max(largest, best.lower_bound);
}

std::optional<std::pair<std::size_t, std::size_t>> FindClash(const Columns &columns,
                                                             const Bytes *offsets) {
  std::vector<std::pair<Time, std::size_t>> births;
  births.reserve(columns.rows);
  for (std::size_t row = 0; row < columns.rows; ++row) {
    if (columns.Occupies(row)) births.emplace_back(columns.lower[row], row);
  }
  std::sort(births.begin(), births.end());
  // Until the first clash the live ranges are disjoint, so only the nearest two can be hit.
  std::map<Bytes, std::size_t> live;
  using Death = std::pair<Time, Bytes>;
  std::priority_queue<Death, std::vector<Death>, std::greater<>> deaths;
  for (const auto &[time, row] : births) {
    for (; !deaths.empty() && deaths.top().first <= time; deaths.pop()) {
      live.erase(deaths.top().second);
    }
    const auto above = live.lower_bound(offsets[row]);
    if (above != live.end() && above->first < offsets[row] + columns.size[row]) {
      return std::pair(above->second, row);
    }
    if (above != live.begin()) {
      const auto [start, below] = *std::prev(above);
      if (start + columns.size[below] > offsets[row]) return std::pair(below, row);
    }
    live.emplace_hint(above, offsets[row], row);
    deaths.emplace(columns.upper[row], offsets[row]);
  }
  return std::nullopt;
}

}  // namespace snugfit
