#include "strip/passes.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <tuple>

#include "strip/greedy.h"

namespace snugfit {
namespace {

enum class Merit { kSize, kDuration, kArea, kStart, kEnd, kLoad };

struct Pass {
  std::optional<Bases> (*place)(const Strip &, const Blocks &, Budget &);
  Merit first;
  Merit second;
};

// The most promising come first. All then run again with time read backwards, since how ties fall
// matters much where a network repeats its layers.
constexpr Pass kPasses[kGreedyPasses / 2] = {
    {FillValleys, Merit::kDuration, Merit::kSize},  {FirstFit, Merit::kSize, Merit::kDuration},
    {FillValleys, Merit::kArea, Merit::kDuration},  {FillValleys, Merit::kLoad, Merit::kDuration},
    {FillValleys, Merit::kStart, Merit::kDuration}, {FillValleys, Merit::kEnd, Merit::kDuration},
    {FirstFit, Merit::kArea, Merit::kSize},         {FirstFit, Merit::kDuration, Merit::kSize},
    {FillValleys, Merit::kLoad, Merit::kArea},      {FillValleys, Merit::kSize, Merit::kDuration},
    {FirstFit, Merit::kStart, Merit::kSize},        {FirstFit, Merit::kLoad, Merit::kSize},
};

// For each block, the highest load during its hull.
std::vector<Bytes> PeakLoads(const Strip &strip) {
  const std::vector<Bytes> loads = strip.Loads();
  std::vector<Bytes> peaks(strip.blocks.size());
  std::vector<int> records;  // From the last section back: those fuller than all since `section`.
  int section = strip.sections;
  for (BlockId id = strip.Count() - 1; id >= 0; --id) {
    const Span hull = strip.blocks[id].hull;
    while (section > hull.first) {
      for (--section; !records.empty() && loads[records.back()] <= loads[section];)
        records.pop_back();
      records.push_back(section);
    }
    peaks[id] = loads[*std::partition_point(records.begin(), records.end(),
                                            [&](int record) { return record >= hull.last; })];
  }
  return peaks;
}

Blocks OrderFor(const Strip &strip, const Pass &pass, bool backwards) {
  const auto hull = [&](BlockId id) {
    const Span forwards = strip.blocks[id].hull;
    return backwards ? Span{-forwards.last, -forwards.first} : forwards;
  };
  const std::vector<Bytes> peaks = pass.first == Merit::kLoad ? PeakLoads(strip) : Bases();
  // A single IEEE operation at most, so every machine computes the same value.
  const auto value = [&](Merit merit, BlockId id) -> double {
    const Block &block = strip.blocks[id];
    switch (merit) {
      case Merit::kSize:
        return static_cast<double>(block.size);
      case Merit::kDuration:
        return block.Duration();
      case Merit::kArea:
        return static_cast<double>(block.size) * block.Duration();
      case Merit::kStart:
        return -hull(id).first;
      case Merit::kEnd:
        return hull(id).last;
      case Merit::kLoad:
        return static_cast<double>(peaks[id]);
    }
    return 0;
  };
  std::vector<std::tuple<double, double, int, BlockId>> keys;
  keys.reserve(strip.blocks.size());
  for (BlockId id = 0; id < strip.Count(); ++id) {
    const Block &block = strip.blocks[id];
    // What lives throughout goes at the bottom, the most strictly aligned first.
    if (block.Duration() == strip.sections) {
      keys.emplace_back(-std::numeric_limits<double>::infinity(),
                        -static_cast<double>(block.alignment.modulus), 0, id);
    } else {
      keys.emplace_back(-value(pass.first, id), -value(pass.second, id), hull(id).first,
                        backwards ? -id : id);
    }
  }
  std::sort(keys.begin(), keys.end());
  Blocks order;
  order.reserve(keys.size());
  for (const auto &key : keys) order.push_back(std::abs(std::get<3>(key)));
  return order;
}

}  // namespace

std::optional<Bases> GreedyPass(const Strip &strip, int number, Budget &budget) {
  constexpr Work kWorkToSortBlock = 100;
  budget.Spend(kWorkToSortBlock * strip.Count());
  if (budget.Exhausted()) return std::nullopt;
  const Pass &pass = kPasses[number % (kGreedyPasses / 2)];
  return pass.place(strip, OrderFor(strip, pass, number >= kGreedyPasses / 2), budget);
}

}  // namespace snugfit
