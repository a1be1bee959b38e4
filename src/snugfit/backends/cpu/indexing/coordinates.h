/* Indices that arrive at run time. */
#ifndef SNUGFIT_COORDINATES_H
#define SNUGFIT_COORDINATES_H

#include "common/inlining.h"
#include "common/nest.h"

/* A list of points, each `depth` integers of `size` bytes, in a grid of the given lengths. */
typedef struct {
  int32_t size;
  int32_t depth;
  int32_t lengths[SNUGFIT_MAX_AXES];
} snugfit_coordinates;

/* One beyond int32 is outside any grid, and stays so. */
static inline int32_t snugfit_coordinate(const snugfit_coordinates *grid, const void *list,
                                         int32_t i) {
  if (grid->size == 4) return ((const int32_t *)list)[i];
  if (grid->size == 2) return ((const int16_t *)list)[i];
  const int64_t index = ((const int64_t *)list)[i];
  return index == (int32_t)index ? (int32_t)index : index < 0 ? INT32_MIN : INT32_MAX;
}

/* The index from the start, or -1 if it is outside. Negatives count from the end. */
static inline int32_t snugfit_within(int32_t index, int32_t length) {
  if (!SNUGFIT_RARELY((uint32_t)index >= (uint32_t)length)) return index;
  return index < 0 && index >= -length ? index + length : -1;
}

/* The row-major number of a point's cell, or -1 if it is outside. */
SNUGFIT_INLINED int32_t snugfit_find_cell(const snugfit_coordinates *grid, const void *list,
                                          int32_t point) {
  if (!SNUGFIT_RARELY(grid->depth != 1)) {
    return snugfit_within(snugfit_coordinate(grid, list, point), grid->lengths[0]);
  }
  int32_t cell = 0;
  for (int32_t axis = 0; axis < grid->depth; ++axis) {
    const int32_t given = snugfit_coordinate(grid, list, point * grid->depth + axis);
    const int32_t index = snugfit_within(given, grid->lengths[axis]);
    if (index < 0) return -1;
    cell = cell * grid->lengths[axis] + index;
  }
  return cell;
}

#endif
