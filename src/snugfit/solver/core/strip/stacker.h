// A complete search for a placement of a strip within a capacity.
//
// It stacks blocks from the bottom up, always in the section that has the fewest ways to go on and
// has failed the most. An early mistake is costly to take back, so it makes many short dives, each
// with new tactics. Their allowance grows without end, which keeps the search complete.
#pragma once

#include <vector>

#include "common/budget.h"
#include "strip/pile.h"

namespace snugfit {

enum class Verdict { kFits, kImpossible, kUnknown };

class Stacker {
 public:
  Stacker(Strip strip, Bytes capacity, bool upside_down, Random random);

  // After kUnknown, another call carries on.
  Verdict Run(Budget &budget);

  // After kFits.
  Bases Result() const { return pile_.Result(); }

 private:
  // The waiting blocks numbered within `blocks` share no section with any other waiting block.
  // So only the first `depth` decisions can be to blame if they do not fit.
  struct Cluster {
    Span blocks;
    Span sections;
    std::size_t depth;
  };

  struct Step {
    BlockId block;
    bool forced;  // If it fails at its lowest base, it fails anywhere.
  };

  // A block was placed that could also have been deferred.
  struct Decision {
    Cluster cluster;
    BlockId block;
    Pile::Mark mark;
    std::size_t unsolved;
  };

  struct Tactics {
    std::vector<double> priorities;
    double flush_bonus = 1;
    bool minds_slack = false;
  };

  bool Advance();
  bool Backtrack();
  Decision TakeBack();
  void Split(Cluster cluster);
  void BeginDive(Cluster cluster);
  Step Choose(Cluster cluster);
  void FindValleys(Span sections);
  bool CanGoFirst(const Block &block, Span sections, Bytes lowest_ceiling) const;
  int TightestSection(Span sections);
  double Appeal(BlockId id, Cluster cluster) const;

  Pile pile_;
  Random random_;
  bool possible_;
  Bytes smallest_size_ = kUnlimited;
  Bytes common_alignment_ = 1;  // A move by this much keeps every block aligned.
  std::vector<Cluster> unsolved_;
  std::vector<double> failures_;  // By section; recent ones count for more.
  std::int64_t dives_ = 0;
  Work work_ = 0;

  // The dive in progress.
  Tactics tactics_;
  std::vector<Decision> decisions_;
  std::int64_t steps_left_ = 0;

  // Scratch space of Choose.
  std::vector<int> valley_ends_;  // For each section, where its valley ends; 0 if it is in none.
  std::vector<int> option_changes_;
  Blocks ready_;
};

}  // namespace snugfit
