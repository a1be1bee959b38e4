#include "strip/stacker.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace snugfit {
namespace {

constexpr int kSpareSteps = 20;
constexpr int kDivesPerAllowance = 32;
constexpr double kMemoryOfFailures = 0.9;

// 1, 1, 2, 1, 1, 2, 4, ...: Luby's sequence, which is never far from the best allowance.
std::int64_t Luby(std::int64_t index) {
  for (;;) {
    const std::int64_t power = std::int64_t{1} << HighestBit(index + 1);
    if (power == index + 1) return power / 2;
    index -= power - 1;
  }
}

}  // namespace

Stacker::Stacker(Strip strip, Bytes capacity, bool upside_down, Random random)
    : pile_(std::move(strip), capacity, upside_down),
      random_(random),
      possible_(pile_.Start()),
      failures_(pile_.strip().sections),
      valley_ends_(pile_.strip().sections),
      option_changes_(pile_.strip().sections + 1) {
  tactics_.priorities.resize(pile_.strip().Count());
  for (const Block &block : pile_.strip().blocks) {
    smallest_size_ = std::min(smallest_size_, block.size);
    const Bytes factor =
        block.alignment.modulus / std::gcd(block.alignment.modulus, common_alignment_);
    common_alignment_ =
        factor > kUnlimited / common_alignment_ ? kUnlimited : common_alignment_ * factor;
  }
  Split({{0, pile_.strip().Count()}, {}, 0});
}

Verdict Stacker::Run(Budget &budget) {
  while (possible_ && !unsolved_.empty()) {
    if (budget.Exhausted()) return Verdict::kUnknown;
    possible_ = Advance() || Backtrack();
    if (possible_ && steps_left_ < 0 && !unsolved_.empty() && unsolved_.back().depth > 0) {
      decisions_.resize(1);
      unsolved_.push_back(TakeBack().cluster);
    }
    budget.Spend(std::exchange(work_, 0) + pile_.TakeWork());
  }
  return possible_ ? Verdict::kFits : Verdict::kImpossible;
}

// Takes one step in the cluster on top. Returns false if that leads nowhere.
bool Stacker::Advance() {
  const Cluster cluster = unsolved_.back();
  unsolved_.pop_back();
  decisions_.resize(cluster.depth);
  if (cluster.depth == 0) BeginDive(cluster);
  const auto [block, forced] = Choose(cluster);
  if (pile_.Deferred(block)) {
    unsolved_.push_back(cluster);
    return !forced && pile_.Defer(block);
  }
  --steps_left_;
  if (!forced) decisions_.push_back({cluster, block, pile_.Now(), unsolved_.size()});
  if (!pile_.Place(block)) return false;
  Split(cluster);
  return true;
}

// Defers the latest block that can be. Returns false if there is none.
bool Stacker::Backtrack() {
  while (!decisions_.empty()) {
    failures_[pile_.culprit()] += 1;
    const Decision decision = TakeBack();
    unsolved_.push_back(decision.cluster);
    if (pile_.Defer(decision.block)) return true;
  }
  return false;
}

Stacker::Decision Stacker::TakeBack() {
  const Decision decision = decisions_.back();
  decisions_.pop_back();
  unsolved_.resize(decision.unsolved);
  pile_.Undo(decision.mark);
  return decision;
}

// Adds the parts of what is left of `cluster`, with the one that has failed the most on top.
void Stacker::Split(Cluster cluster) {
  const std::size_t first = unsolved_.size();
  int reached = 0;
  pile_.waiting().ForEach(cluster.blocks, [&](BlockId id) {
    const Span hull = pile_.strip().blocks[id].hull;
    if (hull.first >= reached) unsolved_.push_back({{id, id}, hull, decisions_.size()});
    reached = std::max(reached, hull.last);
    unsolved_.back().blocks.last = id + 1;
    unsolved_.back().sections.last = reached;
  });
  if (unsolved_.size() < first + 2) return;
  std::size_t hardest = first;
  double most_failures = 0;
  for (std::size_t part = first; part < unsolved_.size(); ++part) {
    const Span sections = unsolved_[part].sections;
    for (int section = sections.first; section < sections.last; ++section) {
      if (failures_[section] > most_failures) most_failures = failures_[section], hardest = part;
    }
  }
  std::swap(unsolved_[hardest], unsolved_.back());
}

// Long blocks need a level floor, which gets scarce, so most dives favour them.
void Stacker::BeginDive(Cluster cluster) {
  const int count = cluster.blocks.last - cluster.blocks.first;
  steps_left_ = (count + count / 2 + kSpareSteps) * Luby(1 + ++dives_ / kDivesPerAllowance);
  const auto merit = random_.Below(6);
  const int noise = merit == 0 ? 1 : 250 << random_.Below(5);
  tactics_.flush_bonus = 2 << random_.Below(4);
  tactics_.minds_slack = random_.Percent(50);
  for (BlockId id = cluster.blocks.first; id < cluster.blocks.last; ++id) {
    const Block &block = pile_.strip().blocks[id];
    const double size = static_cast<double>(block.size), duration = block.Duration();
    const double merits[] = {duration,        duration, duration, duration * duration * size,
                             duration * size, size};
    tactics_.priorities[id] = merits[merit] * static_cast<double>(1000 + random_.Below(noise));
  }
  for (int section = cluster.sections.first; section < cluster.sections.last; ++section) {
    failures_[section] *= kMemoryOfFailures;
  }
  work_ += 4 * count;
}

Stacker::Step Stacker::Choose(Cluster cluster) {
  constexpr Work kWorkPerStep = 60;
  const Strip &strip = pile_.strip();
  FindValleys(cluster.sections);
  ready_.clear();
  Bytes lowest_ceiling = kUnlimited;
  Work work = kWorkPerStep + 2 * (cluster.sections.last - cluster.sections.first);
  pile_.waiting().ForEach(cluster.blocks, [&](BlockId id) {
    const Block &block = strip.blocks[id];
    work += 2;
    lowest_ceiling = std::min(lowest_ceiling, block.most + block.size);
    for (Span span : strip.SpansOf(block)) {
      if (valley_ends_[span.first] < span.last || pile_.floor(span.first) != pile_.lowest(id))
        return;
    }
    ready_.push_back(id);
  });
  work_ += work + 4 * ready_.size();
  for (BlockId id : ready_) {
    if (CanGoFirst(strip.blocks[id], cluster.sections, lowest_ceiling)) return {id, true};
    if (pile_.Deferred(id)) return {id, false};
  }
  const int section = TightestSection(cluster.sections);
  BlockId best = ready_.front();
  double best_appeal = -1;
  for (BlockId id : ready_) {
    for (Span span : strip.SpansOf(strip.blocks[id])) {
      if (section < span.first || span.last <= section) continue;
      const double appeal = Appeal(id, cluster);
      if (appeal > best_appeal) best = id, best_appeal = appeal;
    }
  }
  return {best, false};
}

// A valley is a level run of sections with higher floors on both sides.
void Stacker::FindValleys(Span sections) {
  for (int first = sections.first, last; first < sections.last; first = last) {
    const Bytes floor = pile_.floor(first);
    for (last = first + 1; last < sections.last && pile_.floor(last) == floor;) ++last;
    const bool valley = (first == sections.first || pile_.floor(first - 1) > floor) &&
                        (last == sections.last || pile_.floor(last) > floor);
    std::fill(&valley_ends_[first], &valley_ends_[last - 1] + 1, valley ? last : 0);
  }
}

// A block that spans its cluster loses nothing by going under all the others, if they can all rise
// by its size. None of them has to end below `lowest_ceiling`.
bool Stacker::CanGoFirst(const Block &block, Span sections, Bytes lowest_ceiling) const {
  return block.Duration() == sections.last - sections.first && block.Unbroken() &&
         block.most + block.size <= lowest_ceiling && block.size % common_alignment_ == 0;
}

int Stacker::TightestSection(Span sections) {
  std::fill(&option_changes_[sections.first], &option_changes_[sections.last], 0);
  for (BlockId id : ready_) {
    for (Span span : pile_.strip().SpansOf(pile_.strip().blocks[id])) {
      ++option_changes_[span.first], --option_changes_[span.last];
    }
  }
  int tightest = sections.first, options = 0;
  double least_freedom = std::numeric_limits<double>::infinity();
  for (int section = sections.first; section < sections.last; ++section) {
    options += option_changes_[section];
    if (options == 0) continue;
    // Leaving the floor bare is one more way, if there is slack. A single way is all but free.
    const Bytes slack = pile_.Slack(section);
    const double ways = tactics_.minds_slack ? static_cast<double>(slack + smallest_size_) * options
                                             : 10 * (options + (slack > 0)) - 9;
    const double freedom = ways / (1 + failures_[section]);
    if (freedom < least_freedom || (freedom == least_freedom && slack < pile_.Slack(tightest))) {
      least_freedom = freedom, tightest = section;
    }
  }
  return tightest;
}

// Blocks that reach a valley's walls, and end level with them, leave the simplest skyline.
double Stacker::Appeal(BlockId id, Cluster cluster) const {
  const Block &block = pile_.strip().blocks[id];
  double appeal = tactics_.priorities[id];
  for (int beside : {block.hull.first - 1, block.hull.last}) {
    const bool outside = beside < cluster.sections.first || beside >= cluster.sections.last;
    if (outside || pile_.floor(beside) > pile_.lowest(id)) appeal *= tactics_.flush_bonus;
    if (!outside && pile_.floor(beside) == pile_.lowest(id) + block.size)
      appeal *= tactics_.flush_bonus;
  }
  return appeal;
}

}  // namespace snugfit
