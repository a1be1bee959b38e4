#include "strip_greedy.h"

#include <algorithm>
#include <limits>

namespace snugfit {
namespace {

constexpr int kNoRank = std::numeric_limits<int>::max();

// The blocks not yet placed, as points (first, last) in a k-d tree.
class Waiting {
 public:
  Waiting(const Strip &strip, const Blocks &order) : leaves_(order.size()) {
    points_.resize(order.size());
    for (int rank = 0; rank < strip.Count(); ++rank) {
      points_[order[rank]] = {strip.blocks[order[rank]].hull, rank};
    }
    while ((kLeafSize << depth_) < points_.size()) ++depth_;
    nodes_.resize(std::size_t{2} << depth_);
    Build(1, 0);
  }

  // The lowest rank among the blocks that lie within `span`, which is then removed; or kNoRank.
  int TakeWithin(Span span, Work &work) {
    int best = kNoRank;
    Find(1, span, best, work);
    if (best != kNoRank) Remove(best);
    return best;
  }

 private:
  static constexpr std::size_t kLeafSize = 16;

  struct Point {
    Span span;
    int rank;
  };

  // Of the points that are left below a node.
  struct Node {
    Span outer{kNoRank, 0};   // The earliest first and the latest last.
    Span inner{-1, kNoRank};  // The latest first and the earliest last.
    int rank = kNoRank;

    void Include(const Node &other) {
      outer = {std::min(outer.first, other.outer.first), std::max(outer.last, other.outer.last)};
      inner = {std::max(inner.first, other.inner.first), std::min(inner.last, other.inner.last)};
      rank = std::min(rank, other.rank);
    }
  };

  static bool Within(Span span, Span around) {
    return around.first <= span.first && span.last <= around.last;
  }

  bool IsLeaf(std::size_t node) const { return node >> depth_; }

  // Where the points of `node`, which is `level` below the root, begin; or with `node + 1`, end.
  Point *Start(std::size_t node, int level) {
    return points_.data() + ((node - (std::size_t{1} << level)) * points_.size() >> level);
  }

  Node Summary(const Point *begin, const Point *end) const {
    Node summary;
    for (const Point *point = begin; point != end; ++point) {
      if (point->rank != kNoRank) summary.Include({point->span, point->span, point->rank});
    }
    return summary;
  }

  void Build(std::size_t node, int level) {
    Point *begin = Start(node, level), *end = Start(node + 1, level);
    const Node &box = nodes_[node] = Summary(begin, end);
    if (IsLeaf(node)) {
      for (; begin != end; ++begin) leaves_[begin->rank] = static_cast<int>(node);
      return;
    }
    // The points come sorted by first, and mostly stay so: cut by last only when it pays well.
    const bool by_last = (box.outer.last - box.inner.last) / 2 > box.inner.first - box.outer.first;
    const auto before = [&](const Point &one, const Point &other) {
      return by_last ? one.span.last < other.span.last : one.span.first < other.span.first;
    };
    if (!std::is_sorted(begin, end, before)) std::stable_sort(begin, end, before);
    Build(2 * node, level + 1);
    Build(2 * node + 1, level + 1);
  }

  void Find(std::size_t node, Span span, int &best, Work &work) {
    const Node &box = nodes_[node];
    ++work;
    if (box.rank >= best || !Within(box.inner, span)) return;
    if (Within(box.outer, span)) {
      best = box.rank;
    } else if (IsLeaf(node)) {
      for (Point *point = Start(node, depth_), *end = Start(node + 1, depth_); point != end;
           ++point) {
        best = std::min(best, Within(point->span, span) ? point->rank : kNoRank);
      }
      work += kLeafSize / 2;
    } else {
      const std::size_t first = 2 * node + (nodes_[2 * node + 1].rank < nodes_[2 * node].rank);
      Find(first, span, best, work);
      Find(first ^ 1, span, best, work);
    }
  }

  void Remove(int rank) {
    std::size_t node = leaves_[rank];
    Point *begin = Start(node, depth_), *end = Start(node + 1, depth_);
    std::find_if(begin, end, [&](const Point &point) { return point.rank == rank; })->rank =
        kNoRank;
    nodes_[node] = Summary(begin, end);
    for (; node > 1; node /= 2) {
      nodes_[node / 2] = nodes_[node];
      nodes_[node / 2].Include(nodes_[node ^ 1]);
    }
  }

  std::vector<Point> points_;
  std::vector<Node> nodes_;  // The children of node n are 2n and 2n + 1.
  std::vector<int> leaves_;  // By rank.
  int depth_ = 0;
};

struct Plateau {
  Span span;
  Bytes height;
};

struct Taken {
  Span span;
  Range range;
};

}  // namespace

// Time is cut into slices as long as the average block, so a block is listed in about two. Each
// list is sorted by address and read in one sweep, which suits the cache better than a tree.
std::optional<Bases> FirstFit(const Strip &strip, const Blocks &order, Budget &budget) {
  constexpr Work kWorkPerBlock = 300;
  std::int64_t durations = 0;
  for (const Block &block : strip.blocks) durations += block.Duration();
  const int width = static_cast<int>(durations / strip.Count()) + 4;
  std::vector<std::vector<Taken>> slices(strip.sections / width + 1);
  std::vector<int> listed(slices.size());
  for (const Block &block : strip.blocks) {
    for (int at = block.hull.first / width; at * width < block.hull.last; ++at) ++listed[at];
  }
  for (std::size_t at = 0; at < slices.size(); ++at) slices[at].reserve(listed[at]);

  Bases bases(order.size());
  std::vector<std::size_t> cursors;
  for (BlockId id : order) {
    const Block &block = strip.blocks[id];
    const Span hull = block.hull;
    std::vector<Taken> *const own = &slices[hull.first / width];
    cursors.assign((hull.last - 1) / width - hull.first / width + 1, 0);
    Bytes base = block.least;
    Work work = kWorkPerBlock;
    // Go round the slices until all of them in a row leave the base where it is.
    for (std::size_t at = 0, cleared = 0; cleared < cursors.size(); work += 4) {
      const Bytes before = base;
      std::size_t next = cursors[at];
      for (; next < own[at].size() && own[at][next].range.start < base + block.size; ++next) {
        const Taken &taken = own[at][next];
        const bool meets = (taken.span.first < hull.last) & (hull.first < taken.span.last);
        base = std::max(base, meets ? taken.range.end : 0);
      }
      work += next - cursors[at];
      cursors[at] = next;
      base = block.alignment.AlignUp(base);
      cleared = base == before ? cleared + 1 : 0;
      if (++at == cursors.size()) at = 0;
    }
    for (std::size_t at = 0; at < cursors.size(); ++at) {
      auto place = own[at].begin() + cursors[at];
      while (place != own[at].begin() && (place - 1)->range.start > base) --place;
      work += (own[at].end() - place) / 4;
      own[at].insert(place, {hull, {base, base + block.size}});
    }
    bases[id] = base;
    budget.Spend(work);
    if (budget.Exhausted()) return std::nullopt;
  }
  return bases;
}

// Valleys hardly affect each other, so taking the leftmost in place of the lowest costs nothing,
// and keeps the work in one place. `behind` descends towards the valley; `ahead` is the rest.
std::optional<Bases> FillValleys(const Strip &strip, const Blocks &order, Budget &budget) {
  constexpr Work kWorkPerBlock = 200;
  Waiting waiting(strip, order);
  Bases bases(order.size());
  std::vector<Plateau> behind{{{0, 0}, kUnlimited}};
  std::vector<Plateau> ahead{{{0, 0}, kUnlimited}, {{0, strip.sections}, 0}};
  for (std::size_t placed = 0; placed < order.size();) {
    Plateau valley = ahead.back();
    ahead.pop_back();
    for (; behind.back().height <= valley.height; behind.pop_back()) {
      if (behind.back().height < valley.height) ahead.push_back(valley), valley = behind.back();
      valley.span.first = behind.back().span.first;
    }
    for (; ahead.back().height == valley.height; ahead.pop_back()) {
      valley.span.last = ahead.back().span.last;
    }
    if (ahead.back().height < valley.height) {
      behind.push_back(valley);
      continue;
    }
    Work work = 0;
    const int rank = waiting.TakeWithin(valley.span, work);
    if (rank == kNoRank) {
      ahead.push_back({valley.span, std::min(behind.back().height, ahead.back().height)});
    } else {
      const Block &block = strip.blocks[order[rank]];
      const Bytes base = bases[order[rank]] = block.alignment.AlignUp(valley.height);
      for (const Plateau &part : {Plateau{{block.hull.last, valley.span.last}, valley.height},
                                  Plateau{block.hull, base + block.size},
                                  Plateau{{valley.span.first, block.hull.first}, valley.height}}) {
        if (part.span.first < part.span.last) ahead.push_back(part);
      }
      ++placed, work += kWorkPerBlock;
    }
    budget.Spend(work);
    if (budget.Exhausted()) return std::nullopt;
  }
  return bases;
}

}  // namespace snugfit
