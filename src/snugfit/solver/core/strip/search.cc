#include "strip/search.h"

#include <algorithm>
#include <optional>

#include "strip/parallel.h"
#include "strip/passes.h"
#include "strip/regions.h"
#include "strip/skyline.h"
#include "strip/stacker.h"
#include "strip/windows.h"

namespace snugfit {
namespace {

// The lanes do not follow the threads, or the result would. Only a time limit adds more.
constexpr int kLeastLanes = 8;
constexpr int kMostLanes = 64;
// A lane's work in a round grows, so that an easy strip ends soon and a hard one seldom waits.
constexpr Work kFirstAllowance = 100'000;
constexpr Work kLargestAllowance = 4'000'000;
constexpr Work kAllowancesPerRegion = 20;
// Greedy passes go first until they have cost this much, and then take turns with the rounds.
constexpr Work kHeadStartOfPasses = 100'000'000;
// A stint is too short to give up on: a proof shows no gain until it ends, and a long strip gains
// seldom.
constexpr Work kLeastWorkInVain = 500'000'000;
constexpr Work kLeastDivesInVain = 4096;

enum class Role {
  kStackAtAim,   // Stacks the whole strip at the bound, where tight sections prune the best.
  kStackHigher,  // Does so between the bound and the best height.
  kMoveWindows,
};

struct Lane {
  Role role;
  Random random;
  std::optional<WindowSearch> windows{};
  std::optional<Stacker> stacker{};
  Bytes target = 0;
  Verdict verdict = Verdict::kUnknown;
  Work patience = 0;  // With the target.
};

class StripSearch {
 public:
  StripSearch(const Strip &strip, const StripGoal &goal, const Controls &controls)
      : strip_(strip),
        goal_(goal),
        threads_(controls.threads),
        granule_(strip.Granule()),
        random_(controls.seed),
        regions_(strip, random_.Fork()) {
    best_.lower_bound = strip.LowerBound();
    const auto is_fixed = [](const Block &block) { return block.most != kUnlimited; };
    if (std::any_of(strip.blocks.begin(), strip.blocks.end(), is_fixed)) next_pass_ = kGreedyPasses;
    const bool stackable = Pile::Affords(strip);
    const int lanes =
        controls.seconds ? std::clamp(threads_, kLeastLanes, kMostLanes) : kLeastLanes;
    for (int lane = 0; lane < lanes; ++lane) {
      if (stackable && lane % 2 == 0) {
        lanes_.push_back({lane % 4 ? Role::kStackHigher : Role::kStackAtAim, random_.Fork()});
      } else if (!regions_.Worthwhile()) {
        lanes_.push_back({Role::kMoveWindows, random_.Fork()});
      }
    }
  }

  Stacking Run(Bases start, Budget &budget) {
    const Work spent_before = budget.spent();
    if (start.empty()) {
      RunPasses(budget);
    } else {
      Consider(std::move(start));
    }
    Work on_rounds = 0;
    Bytes gap = kUnlimited;
    Work at_last_gain = 0, patience = 0;
    for (Work allowance = kFirstAllowance; !Done() && !budget.Exhausted();) {
      // Past the capacity it goes on, since the stackers may yet find a fit or rule one out.
      if (best_.height - best_.lower_bound < gap || best_.height > goal_.capacity) {
        gap = best_.height - best_.lower_bound;
        at_last_gain = budget.spent();
        patience = std::max(budget.Stint().left(), kLeastWorkInVain);
      }
      const Work in_vain = budget.spent() - at_last_gain;
      if (in_vain >= patience && in_vain / kLeastDivesInVain >= Dive()) break;
      const Work spent = budget.spent() - spent_before, on_passes = spent - on_rounds;
      if (next_pass_ < kGreedyPasses && on_passes <= std::max(on_rounds, kHeadStartOfPasses)) {
        RunPasses(budget);
        continue;
      }
      if (regions_.Worthwhile()) LowerRegions(kAllowancesPerRegion * allowance, budget);
      if (!Done())
        RunLanes(regions_.Worthwhile() ? kAllowancesPerRegion * allowance : allowance, budget);
      on_rounds = budget.spent() - spent_before - on_passes;
      allowance = std::min(allowance + allowance / 4, kLargestAllowance);
    }
    return std::move(best_);
  }

 private:
  bool Done() const {
    return best_.height <= std::max(goal_.enough, best_.lower_bound) ||
           best_.lower_bound > goal_.capacity;
  }

  // A stacker's way from the root to a leaf, on which each step looks at every block.
  Work Dive() const { return Work{8} * strip_.Count() * strip_.Count(); }

  Bytes Aim() const {
    const Bytes lowest = std::max(goal_.enough, best_.lower_bound);
    return best_.height > goal_.capacity ? std::max(lowest, goal_.capacity) : lowest;
  }

  void Adopt(Bases bases) {
    best_.height = strip_.Height(bases);
    best_.bases = std::move(bases);
    goal_.report(best_);
  }

  void Consider(Bases bases) {
    if (strip_.Height(bases) < best_.height) Adopt(std::move(bases));
  }

  // Two at a time. Without a placement in hand, the first runs whatever the budget.
  void RunPasses(Budget &budget) {
    std::optional<Bases> results[2];
    InParallel(2, threads_, budget.left() / 3, budget, [&](int index, Budget &own) {
      Budget endless(kEndlessWork);
      const bool needed = index == 0 && best_.bases.empty();
      results[index] = GreedyPass(strip_, next_pass_ + index, needed ? endless : own);
      own.Spend(endless.spent());
    });
    next_pass_ += 2;
    for (std::optional<Bases> &result : results) {
      if (result) Consider(*std::move(result));
    }
  }

  void LowerRegions(Work allowance, Budget &budget) {
    regions_.Lower(best_.bases, Aim(), allowance, threads_, budget);
    Adopt(std::move(best_.bases));
  }

  void RunLanes(Work allowance, Budget &budget) {
    const int count = static_cast<int>(lanes_.size());
    if (count == 0) return;
    allowance = std::min(allowance, budget.left() / count + 1);
    InParallel(count, threads_, allowance, budget, [&](int index, Budget &own) {
      if (own.Exhausted()) return;
      Lane &lane = lanes_[index];
      lane.role == Role::kMoveWindows ? MoveWindows(lane, own) : Stack(lane, own);
    });
    for (Lane &lane : lanes_) {
      if (lane.windows && lane.windows->height() < best_.height) Adopt(lane.windows->bases());
      if (!lane.stacker || lane.verdict == Verdict::kUnknown) continue;
      if (lane.verdict == Verdict::kFits) {
        Consider(Dropped(strip_, SortedBy(lane.stacker->Result())));
      } else {
        best_.lower_bound = std::max(best_.lower_bound, RoundUp(lane.target + 1, granule_));
        goal_.report(best_);
      }
      lane.stacker.reset();
    }
  }

  void Stack(Lane &lane, Budget &budget) const {
    const Bytes aim = Aim();
    const bool at_aim = lane.role == Role::kStackAtAim;
    const bool stale = at_aim
                           ? lane.target != aim
                           : lane.target < aim || lane.target >= best_.height || lane.patience <= 0;
    if (!lane.stacker || stale) {
      const Bytes step = (best_.height - aim) >> (1 + lane.random.Below(6));
      lane.target = at_aim ? aim : std::max(aim, best_.height - std::max(step, granule_));
      lane.patience = 4 * std::max(Dive(), budget.left());  // A target deserves a few dives.
      lane.stacker.emplace(strip_, lane.target, false, lane.random.Fork());
    }
    lane.verdict = lane.stacker->Run(budget);
    lane.patience -= budget.spent();
  }

  void MoveWindows(Lane &lane, Budget &budget) const {
    if (!lane.windows) lane.windows.emplace(strip_, best_.bases, lane.random.Fork());
    lane.windows->Offer(best_.bases, best_.height);
    lane.windows->Run(Aim(), budget);
  }

  const Strip &strip_;
  const StripGoal &goal_;
  int threads_;
  Bytes granule_;
  Random random_;
  Regions regions_;
  std::vector<Lane> lanes_;
  int next_pass_ = 0;
  Stacking best_;
};

}  // namespace

Stacking SearchStrip(const Strip &strip, Bases start, const StripGoal &goal,
                     const Controls &controls, Budget &budget) {
  if (strip.blocks.empty()) return {{}, 0, 0};
  return StripSearch(strip, goal, controls).Run(std::move(start), budget);
}

}  // namespace snugfit
