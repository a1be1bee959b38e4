#include "general/culprits.h"

#include <algorithm>

#include "general/algorithms.h"
#include "general/bounds.h"

namespace snugfit {
namespace {

// The fewest of the part's first groups that exceed its capacities, which all of them do.
Part ShortestPrefix(const Instance &instance, Part part) {
  for (std::size_t too_few = 0; too_few + 1 < part.groups.size();) {
    Part prefix = part;
    prefix.groups.resize((too_few + part.groups.size()) / 2);
    if (ExceedsCapacities(instance, prefix)) {
      part = prefix;
    } else {
      too_few = prefix.groups.size();
    }
  }
  return part;
}

// Keeps only the groups at one peak, if those are enough.
Part AtOnePeak(const Instance &instance, const Part &part) {
  std::vector<Peak> peaks;
  for (PoolId pool : part.pools) {
    peaks.push_back(HighestPeak(instance, ConfinedTo(instance, part, pool), pool));
  }
  peaks.push_back(HighestPeak(instance, part.groups));
  for (const Peak &peak : peaks) {
    std::vector<bool> at_peak(instance.groups.size());
    for (PieceId piece : peak.pieces) at_peak[instance.pieces[piece].group] = true;
    Part fewer{part.pools, {}};
    for (GroupId id : part.groups) {
      if (at_peak[id]) fewer.groups.push_back(id);
    }
    if (ExceedsCapacities(instance, fewer)) return fewer;
  }
  return part;
}

// Drops runs of groups, ever shorter and from the end, as long as the rest is proved not to fit.
Part Whittled(const Instance &instance, Part part, Controls &controls, Budget &budget) {
  constexpr Work kSharesOfTrials = 8;
  for (std::size_t run = (part.groups.size() + 1) / 2; run > 0; run /= 2) {
    for (std::size_t end = part.groups.size(); end >= run && !budget.Exhausted(); end -= run) {
      Part rest = part;
      rest.groups.erase(rest.groups.begin() + (end - run), rest.groups.begin() + end);
      Budget share = budget.Share(1, kSharesOfTrials);
      if (ProvesImpossible(instance, rest, controls, share)) part = rest;
    }
  }
  return part;
}

}  // namespace

Groups Culprits(const Instance &instance, bool may_search, Controls &controls) {
  std::vector<Part> parts = instance.parts;
  for (Part &part : parts) {
    std::stable_sort(part.groups.begin(), part.groups.end(), [&](GroupId one, GroupId other) {
      return instance.groups[one].extent > instance.groups[other].extent;
    });
    if (ExceedsCapacities(instance, part)) {
      return ShortestPrefix(instance, AtOnePeak(instance, part)).groups;
    }
  }
  if (!may_search) return {};
  Budget budget = controls.BudgetFor(instance.pieces.size());
  for (const Part &part : parts) {
    if (parts.size() == 1 || ProvesImpossible(instance, part, controls, budget)) {
      return Whittled(instance, part, controls, budget).groups;
    }
  }
  return {};
}

}  // namespace snugfit
