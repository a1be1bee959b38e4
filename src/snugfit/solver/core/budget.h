// What makes a search repeatable: counted work and a generator of our own.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

namespace snugfit {

// A unit of work is about one neighbour or one range looked at.
using Work = std::int64_t;

// An allowance of work or, if seconds are given, of time.
class Budget {
 public:
  explicit Budget(Work work, std::optional<double> seconds = std::nullopt)
      : left_(work), deadline_(seconds ? std::optional(Now() + *seconds) : std::nullopt) {}

  // A fraction of what is left. What the share spends, this budget spends too.
  Budget Share(Work numerator, Work denominator) {
    Budget share(left_ / denominator * numerator);
    share.parent_ = this;
    if (deadline_) share.deadline_ = Now() + (*deadline_ - Now()) * numerator / denominator;
    return share;
  }

  void Spend(Work work) {
    for (Budget *budget = this; budget; budget = budget->parent_) budget->left_ -= work;
  }

  bool Exhausted() const { return deadline_ ? Now() >= *deadline_ : left_ <= 0; }

 private:
  static double Now() {
    const auto elapsed = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double>(elapsed).count();
  }

  Work left_;
  std::optional<double> deadline_;
  Budget *parent_ = nullptr;
};

// SplitMix64. The standard library's distributions and shuffle differ between vendors.
class Random {
 public:
  // A number in [0, limit).
  std::int64_t Below(std::int64_t limit) {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return static_cast<std::int64_t>((bits ^ (bits >> 31)) % static_cast<std::uint64_t>(limit));
  }

  bool Percent(std::int64_t chance) { return Below(100) < chance; }

  template <typename T>
  const T &Pick(const std::vector<T> &items) {
    return items[Below(items.size())];
  }

  template <typename T>
  void Shuffle(std::vector<T> &items) {
    for (std::size_t count = items.size(); count > 1; --count) {
      std::swap(items[count - 1], items[Below(count)]);
    }
  }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace snugfit
