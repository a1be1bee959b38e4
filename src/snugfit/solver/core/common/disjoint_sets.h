#pragma once

#include <numeric>
#include <vector>

namespace snugfit {

class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int Find(int item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }

  void Join(int one, int other) {
    const int root = Find(other);
    parents_[Find(one)] = root;
  }

 private:
  std::vector<int> parents_;
};

}  // namespace snugfit
