// Runs the core on random problems with every kind of constraint, for the sanitizers to watch.
// Exits with 1 if a placement breaks a rule. The argument is the number of problems.
#include <cstdio>
#include <cstdlib>

#include "general/algorithms.h"
#include "general/bounds.h"
#include "general/culprits.h"
#include "strip/intervals.h"

using namespace snugfit;

namespace {

using Cells = std::vector<std::int64_t>;

void Require(bool holds, const char *what, int seed) {
  if (holds) return;
  std::printf("seed %d: %s\n", seed, what);
  std::exit(1);
}

template <int kColumns>
Table<kColumns> View(const Cells &cells) {
  return {cells.data(), cells.size() / kColumns};
}

Instance RandomInstance(Random &random) {
  const int groups = 1 + random.Below(random.Percent(50) ? 14 : 60), pools = 1 + random.Below(2);
  // Some problems come close to the limit of 2^60 bytes.
  const Bytes largest = random.Percent(25) ? (Bytes{1} << 57) / groups : 20;
  const bool shares = random.Percent(50), listed = random.Percent(50);
  Cells choices, pieces, lifetimes, conflicts, overlaps;
  Groups fixed;
  int count = 0;
  for (GroupId group = 0; group < groups; ++group) {
    const Bytes modulus = random.Percent(70) ? 1 : 1 + random.Below(largest / 4);
    if (group == 0 && random.Percent(50)) {
      fixed.push_back(group);
      choices.insert(choices.end(), {group, 0, modulus, 3 * modulus, 0});
    } else {
      for (PoolId pool = 0; pool < pools; ++pool) {
        choices.insert(choices.end(), {group, pool, modulus, random.Below(modulus), pool * count});
      }
    }
    for (Bytes shift = 0; shift == 0 || (shift < largest && shares && random.Percent(20));
         ++count) {
      const Bytes size = random.Below(largest);
      pieces.insert(pieces.end(), {group, shift, size});
      shift += 1 + random.Below(largest);
      do {
        const Time start = random.Below(groups);
        lifetimes.insert(lifetimes.end(), {count, start, start + random.Below(12)});
      } while (random.Percent(20));
      if (listed) conflicts.insert(conflicts.end(), {count, random.Below(count + 1)});
      if (shares && size > 0) {
        overlaps.insert(overlaps.end(), {count, random.Below(count + 1), random.Below(size)});
      }
    }
  }
  Cells capacities;
  for (PoolId pool = 0; pool < pools; ++pool) {
    capacities.push_back(random.Percent(50) ? kUnlimited : largest * (1 + random.Below(6)));
  }
  return Instance({capacities, View<5>(choices), View<3>(pieces), View<3>(lifetimes),
                   View<2>(conflicts), View<3>(overlaps), fixed});
}

void Judge(const Instance &instance, const Placement &placement, int seed) {
  const Slots &slots = placement.slots;
  const auto start = [&](PieceId id) {
    return slots[instance.pieces[id].group].base + instance.pieces[id].shift;
  };
  for (PieceId one = 0; one < static_cast<PieceId>(instance.pieces.size()); ++one) {
    const Group &group = instance.groups[instance.pieces[one].group];
    const Slot slot = slots[instance.pieces[one].group];
    const Choice &choice = *group.ChoiceOf(slot.pool);
    Require(slot.base >= 0 && choice.Excess(slot.base) == 0, "misaligned", seed);
    Require(!group.fixed || slot.base == choice.residue, "moved", seed);
    for (PieceId other = 0; other < one; ++other) {
      Require(slots[instance.pieces[other].group].pool != slot.pool ||
                  !instance.Conflict(one, other) ||
                  start(other) >= start(one) + instance.Clearance(one, other) ||
                  start(one) >= start(other) + instance.Clearance(other, one),
              "clash", seed);
    }
  }
  const Score score(instance, instance.AllGroups(), slots);
  Require(score.Overflow() > 0 || !placement.impossible, "fits, yet impossible", seed);
  Require(score.Overflow() > 0 || LeastTotal(instance) <= score.Total(), "below the bound", seed);
  for (std::size_t pool = 0; pool < placement.least_sizes.size(); ++pool) {
    Require(placement.least_sizes[pool] <= score.sizes[pool], "below what was proved", seed);
  }
}

void TryIntervals(Random &random, std::size_t rows, Controls &controls, int seed) {
  const Bytes largest = random.Percent(50) ? (Bytes{1} << 59) / rows : 1000;
  const Time unit = random.Percent(50) ? 1 : (Time{1} << 62) / (rows + 40);
  Cells lower, upper, size, alignment, offsets(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    lower.push_back((2 * random.Below(rows) - static_cast<Time>(rows)) * unit);
    upper.push_back(lower.back() + random.Below(40) * unit);
    size.push_back(random.Below(largest));
    alignment.push_back(random.Percent(50) ? 1 : 1 + random.Below(largest / 10));
  }
  const Columns columns{rows, lower.data(), upper.data(), size.data()};
  PackIntervals(columns, alignment.data(), kUnlimited, controls, offsets.data());
  Require(!FindClash(columns, offsets.data()), "clash of intervals", seed);
  for (std::size_t row = 0; row < rows; ++row) {
    Require(offsets[row] % alignment[row] == 0, "misaligned interval", seed);
  }
}

}  // namespace

int main(int, char **arguments) {
  for (int seed = 0; seed < std::atoi(arguments[1]); ++seed) {
    Random random = Random(seed).Fork();
    Controls controls{std::nullopt, 0.04, 0, 2, seed % 4 == 0, {}};
    const Instance instance = RandomInstance(random);
    const Placement placement = Search(instance, controls);
    Judge(instance, placement, seed);
    if (placement.impossible) Culprits(instance, true, controls);
    if (instance.groups.size() < 8) Judge(instance, HillClimb(instance, controls), seed);
    // The long ones are cut into regions, once the greedy passes have had their share.
    const bool is_long = seed % 40 == 0;
    if (is_long) controls.effort = 2;
    TryIntervals(random, is_long ? 5000 : 1 + random.Below(80), controls, seed);
  }
}
