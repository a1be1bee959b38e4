/* Where along an axis of the input each index of the output falls. */
#ifndef SNUGFIT_SAMPLING_H
#define SNUGFIT_SAMPLING_H

#include "common/kernel.h"

/* Index i, of `count`, falls at (i * stride + offset) / divisor, of an input with [0, last]. */
typedef struct {
  int32_t count;
  int32_t stride, offset, divisor;
  int32_t last;
} snugfit_sampling;

/* The input indices on either side of a position, and how far it is past the lower, in divisors. */
typedef struct {
  int32_t lower, upper;
  int32_t remainder;
} snugfit_neighbours;

static inline snugfit_neighbours snugfit_find_neighbours(const snugfit_sampling *axis, int32_t i) {
  const int32_t position = i * axis->stride + axis->offset;
  const int32_t index = position < 0 ? 0 : position / axis->divisor;
  const int32_t lower = index < axis->last ? index : axis->last;
  const int32_t remainder = position < 0 || lower == axis->last ? 0 : position % axis->divisor;
  const snugfit_neighbours neighbours = {lower, lower + (remainder > 0), remainder};
  return neighbours;
}

#endif
