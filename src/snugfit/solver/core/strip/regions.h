// Lowers a long strip, one stretch of time at a go, so that a move costs the same at any length.
#pragma once

#include <vector>

#include "common/budget.h"
#include "strip/strip.h"

namespace snugfit {

class Regions {
 public:
  Regions(const Strip &strip, Random random);

  // Whether the strip is much longer than a region.
  bool Worthwhile() const { return strip_.Count() / 8 >= size_; }

  // Cuts time afresh, and gives `allowance` to each region that keeps the height above `goal`.
  void Lower(Bases &bases, Bytes goal, Work allowance, int threads, Budget &budget);

 private:
  // Blocks that reach beyond `sections` stay where they are.
  struct Region {
    Span sections;
    Blocks blocks;
    Bytes height = 0;
  };

  std::vector<Region> Cut(const Bases &bases, Bytes goal);
  Bytes LowerOne(const Region &region, Bases &bases, Bytes goal, Random random,
                 Budget &budget) const;

  const Strip &strip_;
  Random random_;
  int size_;  // The number of blocks that start in a region.
};

}  // namespace snugfit
