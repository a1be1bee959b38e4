// Lowers a placement by stacking one window of it afresh.
//
// The height of a placement is that of its tallest chain of blocks that rest on each other. A
// window is a set of blocks around a link of such a chain. What lies under the window sinks, what
// lies over it hangs from a target height, and the window must fit between the two. So the gaps of
// the whole height gather in the window, however small it is.
#pragma once

#include "common/budget.h"
#include "strip/strip.h"

namespace snugfit {

class WindowSearch {
 public:
  WindowSearch(const Strip &strip, const Bases &bases, Random random);

  // Goes on from `bases` if they are lower than its own.
  void Offer(const Bases &bases, Bytes height);

  // Returns when the height is down to `goal`, or the budget ends.
  void Run(Bytes goal, Budget &budget);

  const Bases &bases() const { return bases_; }
  Bytes height() const { return height_; }

 private:
  // Each list runs from the bottom up, and no block lies under one of an earlier list.
  struct Cut {
    Blocks under;
    Blocks window;
    Blocks over;
  };

  void Settle(Blocks order);
  void Move(Bytes target, Budget &budget);
  Bases Hung(Bytes target) const;
  BlockId PickLink(const Bases &hung);
  Cut CutAround(BlockId link, int count);
  Strip Between(const Cut &cut, const Bases &hung, Bytes target) const;

  const Strip &strip_;
  Random random_;
  Bytes granule_;
  Blocks order_;
  Bases bases_;
  Bytes height_ = 0;
  int window_size_;
};

}  // namespace snugfit
