// What makes a search repeatable: counted work and a generator of our own.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

namespace snugfit {

// A unit of work is about one neighbour or one range looked at.
using Work = std::int64_t;

constexpr Work kEndlessWork = Work{1} << 62;

// Lets another thread follow a search, and stop it.
struct Monitor {
  std::atomic<bool> stopped{false};
  std::atomic<std::int64_t> size{-1};  // Of the best placement so far, once there is one.
  std::atomic<std::int64_t> lower_bound{0};
};

// An allowance of work or, if seconds are given, of time. One thread owns it.
class Budget {
 public:
  explicit Budget(Work work, std::optional<double> seconds = std::nullopt,
                  const Monitor *monitor = nullptr)
      : left_(seconds ? kEndlessWork : work),
        deadline_(seconds ? Now() + *seconds : kNever),
        monitor_(monitor) {}

  // A fraction of what is left. What the share spends, this budget spends too.
  Budget Share(Work numerator, Work denominator) {
    Budget share = Fork(left_ / denominator * numerator);
    share.parent_ = this;
    if (deadline_ != kNever)
      share.deadline_ = Now() + (deadline_ - Now()) * numerator / denominator;
    return share;
  }

  // What a search may spend on its next gain. It takes a new stint after each, and gives up when
  // one runs out. Late gains earn longer stints, and a budget of time is never cut short.
  Budget Stint() {
    Budget stint = Share(1, 1);
    stint.Cap(std::max({kShortestStint, left_ / kStintsPerBudget, kStintPerWorkSpent * spent_}));
    return stint;
  }

  // An allowance for another thread, with the same deadline. The caller settles what it `spent`.
  Budget Fork(Work work) const {
    Budget fork(work, std::nullopt, monitor_);
    fork.deadline_ = deadline_;
    return fork;
  }

  void Cap(Work work) { left_ = std::min(left_, work); }

  void Spend(Work work) {
    for (Budget *budget = this; budget; budget = budget->parent_) {
      budget->left_ -= work, budget->spent_ += work;
    }
  }

  // Whether the clock or the monitor says to stop, whatever work is left.
  bool Interrupted() const {
    return (monitor_ && monitor_->stopped) || (deadline_ != kNever && Now() >= deadline_);
  }
  bool Exhausted() const { return left_ <= 0 || Interrupted(); }
  Work left() const { return left_; }
  Work spent() const { return spent_; }

 private:
  static constexpr Work kShortestStint = 50'000'000;
  static constexpr Work kStintsPerBudget = 16;
  static constexpr Work kStintPerWorkSpent = 4;
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  static double Now() {
    const auto elapsed = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double>(elapsed).count();
  }

  Work left_;
  Work spent_ = 0;
  double deadline_;
  const Monitor *monitor_;
  Budget *parent_ = nullptr;
};

// SplitMix64. The standard library's distributions and shuffle differ between vendors.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : state_(seed) {}

  // A generator with a sequence of its own.
  Random Fork() { return Random(Below(std::int64_t{1} << 62)); }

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
  std::uint64_t state_;
};

}  // namespace snugfit
