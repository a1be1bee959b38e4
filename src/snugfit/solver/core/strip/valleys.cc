#include <algorithm>
#include <limits>

#include "strip/greedy.h"

namespace snugfit {
namespace {

constexpr int kNever = std::numeric_limits<int>::max();
constexpr Ticket kNoTicket = std::numeric_limits<Ticket>::max();

// The blocks not yet placed, as points (first, last) in a k-d tree.
class Waiting {
 public:
  Waiting(const Strip &strip, const Blocks &order) : points_(order.size()), leaves_(order.size()) {
    for (int rank = 0; rank < strip.Count(); ++rank) {
      points_[order[rank]].ticket = TicketOf(rank, order[rank]);
    }
    for (BlockId id = 0; id < strip.Count(); ++id) points_[id].span = strip.blocks[id].hull;
    while ((kLeafSize << depth_) < points_.size()) ++depth_;
    nodes_.resize(std::size_t{2} << depth_);
    Build(1, 0);
  }

  // The lowest ticket among the blocks that lie within `span`, which is then removed; or kNoTicket.
  Ticket TakeWithin(Span span, Work &work) {
    Ticket best = kNoTicket;
    Find(1, span, best, work);
    if (best != kNoTicket) Remove(best);
    return best;
  }

 private:
  static constexpr std::size_t kLeafSize = 16;

  struct Point {
    Span span;
    Ticket ticket;
  };

  // Of the points that are left below a node.
  struct Node {
    Span outer{kNever, 0};   // The earliest first and the latest last.
    Span inner{-1, kNever};  // The latest first and the earliest last.
    Ticket ticket = kNoTicket;

    bool operator==(const Node &other) const {
      return ticket == other.ticket && outer.first == other.outer.first &&
             outer.last == other.outer.last && inner.first == other.inner.first &&
             inner.last == other.inner.last;
    }

    void Include(const Node &other) {
      outer = {std::min(outer.first, other.outer.first), std::max(outer.last, other.outer.last)};
      inner = {std::max(inner.first, other.inner.first), std::min(inner.last, other.inner.last)};
      ticket = std::min(ticket, other.ticket);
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
      if (point->ticket != kNoTicket) summary.Include({point->span, point->span, point->ticket});
    }
    return summary;
  }

  void Build(std::size_t node, int level) {
    Point *begin = Start(node, level), *end = Start(node + 1, level);
    const Node &box = nodes_[node] = Summary(begin, end);
    if (IsLeaf(node)) {
      for (; begin != end; ++begin) leaves_[HolderOf(begin->ticket)] = static_cast<int>(node);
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

  void Find(std::size_t node, Span span, Ticket &best, Work &work) {
    const Node &box = nodes_[node];
    ++work;
    if (box.ticket >= best || !Within(box.inner, span)) return;
    if (Within(box.outer, span)) {
      best = box.ticket;
    } else if (IsLeaf(node)) {
      for (Point *point = Start(node, depth_), *end = Start(node + 1, depth_); point != end;
           ++point) {
        best = std::min(best, Within(point->span, span) ? point->ticket : kNoTicket);
      }
      work += kLeafSize / 2;
    } else {
      const std::size_t first = 2 * node + (nodes_[2 * node + 1].ticket < nodes_[2 * node].ticket);
      Find(first, span, best, work);
      Find(first ^ 1, span, best, work);
    }
  }

  void Remove(Ticket ticket) {
    std::size_t node = leaves_[HolderOf(ticket)];
    Point *begin = Start(node, depth_), *end = Start(node + 1, depth_);
    std::find_if(begin, end, [&](const Point &point) { return point.ticket == ticket; })->ticket =
        kNoTicket;
    for (Node summary = Summary(begin, end); node > 0 && !(summary == nodes_[node]); node /= 2) {
      nodes_[node] = summary;
      summary.Include(nodes_[node ^ 1]);
    }
  }

  std::vector<Point> points_;
  std::vector<Node> nodes_;  // The children of node n are 2n and 2n + 1.
  std::vector<int> leaves_;  // By block.
  int depth_ = 0;
};

struct Plateau {
  Span span;
  Bytes height;
};

}  // namespace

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
    const Ticket ticket = waiting.TakeWithin(valley.span, work);
    if (ticket == kNoTicket) {
      ahead.push_back({valley.span, std::min(behind.back().height, ahead.back().height)});
    } else {
      const Block &block = strip.blocks[HolderOf(ticket)];
      const Bytes base = bases[HolderOf(ticket)] = block.alignment.AlignUp(valley.height);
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
