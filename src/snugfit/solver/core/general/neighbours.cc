#include "general/neighbours.h"

#include <algorithm>
#include <tuple>

namespace snugfit {
namespace {

constexpr std::size_t kMostCachedRules = 1 << 21;
constexpr Work kWorkToFindRule = 6;

std::vector<PieceId> PiecesOf(const Instance &instance, const Groups &groups) {
  std::vector<PieceId> pieces;
  for (GroupId id : groups) {
    const Group &group = instance.groups[id];
    pieces.insert(pieces.end(), group.pieces.begin(), group.pieces.end());
  }
  return pieces;
}

}  // namespace

Rule RuleBetween(const Instance &instance, PieceId piece, PieceId other) {
  const Bytes level = instance.pieces[other].shift - instance.pieces[piece].shift;
  return {instance.pieces[other].group,
          {level - instance.Clearance(piece, other) + 1, level + instance.Clearance(other, piece)}};
}

SpanIndex::SpanIndex(const Instance &instance, const std::vector<PieceId> &pieces) {
  for (PieceId piece : pieces) {
    for (Span span : instance.pieces[piece].spans) entries_.push_back({span, piece, 0});
  }
  std::stable_sort(entries_.begin(), entries_.end(), [](const Entry &one, const Entry &other) {
    return one.span.first < other.span.first;
  });
  Summarise(0, entries_.size());
}

int SpanIndex::Summarise(std::size_t begin, std::size_t end) {
  if (begin == end) return 0;
  const std::size_t middle = (begin + end) / 2;
  Entry &root = entries_[middle];
  root.subtree_last =
      std::max({root.span.last, Summarise(begin, middle), Summarise(middle + 1, end)});
  return root.subtree_last;
}

void SpanIndex::Collect(Span span, std::size_t begin, std::size_t end,
                        std::vector<PieceId> &found) const {
  if (begin == end) return;
  const std::size_t middle = (begin + end) / 2;
  const Entry &root = entries_[middle];
  if (root.subtree_last <= span.first) return;
  Collect(span, begin, middle, found);
  if (root.span.first >= span.last) return;
  if (root.span.last > span.first) found.push_back(root.piece);
  Collect(span, middle + 1, end, found);
}

Neighbours::Neighbours(const Instance &instance, const Groups &groups)
    : instance_(instance),
      index_(instance, PiecesOf(instance, groups)),
      included_(instance.groups.size()),
      cache_(instance.groups.size()) {
  for (GroupId group : groups) included_[group] = true;
}

const std::vector<Rule> &Neighbours::Of(GroupId group, Budget &budget) {
  if (!cache_[group]) {
    if (cached_rules_ > kMostCachedRules) {
      cache_.assign(cache_.size(), std::nullopt);
      cached_rules_ = 0;
    }
    cache_[group] = Find(group);
    cached_rules_ += cache_[group]->size();
    budget.Spend(kWorkToFindRule * cache_[group]->size());
  }
  budget.Spend(cache_[group]->size() + 1);
  return *cache_[group];
}

std::vector<Rule> Neighbours::Find(GroupId group) const {
  std::vector<Rule> rules;
  for (PieceId id : instance_.groups[group].pieces) {
    std::vector<PieceId> others = instance_.pieces[id].conflicts;
    for (Span span : instance_.pieces[id].spans) index_.Collect(span, others);
    for (PieceId other : others) {
      const Rule rule = RuleBetween(instance_, id, other);
      if (rule.other != group && included_[rule.other] && rule.banned.start < rule.banned.end) {
        rules.push_back(rule);
      }
    }
  }
  std::sort(rules.begin(), rules.end(), [](const Rule &one, const Rule &other) {
    return std::tie(one.other, one.banned.start) < std::tie(other.other, other.banned.start);
  });
  std::vector<Rule> merged;
  for (const Rule &rule : rules) {
    if (!merged.empty() && merged.back().other == rule.other &&
        rule.banned.start <= merged.back().banned.end) {
      merged.back().banned.end = std::max(merged.back().banned.end, rule.banned.end);
    } else {
      merged.push_back(rule);
    }
  }
  return merged;
}

}  // namespace snugfit
