// The short way for one pool of buffers with one lifetime each, straight from their columns.
#pragma once

#include <optional>
#include <utility>

#include "common/controls.h"
#include "common/instance.h"

namespace snugfit {

// The caller has checked the numbers, as for Tables.
struct Columns {
  std::size_t rows;
  const Time *lower;
  const Time *upper;
  const Bytes *size;

  bool Occupies(std::size_t row) const { return size[row] > 0 && lower[row] < upper[row]; }
};

// Fills `offsets`, which pass `capacity` if nothing better was found, and returns a lower bound.
Bytes PackIntervals(const Columns &columns, const Bytes *alignment, Bytes capacity,
                    Controls &controls, Bytes *offsets);

// Two rows that share a byte while both are live. Shares no logic with the algorithms.
std::optional<std::pair<std::size_t, std::size_t>> FindClash(const Columns &columns,
                                                             const Bytes *offsets);

}  // namespace snugfit
