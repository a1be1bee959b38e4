/* Indices that arrive at run time. */
#ifndef SNUGFIT_COORDINATES_H
#define SNUGFIT_COORDINATES_H

#include "common/nest.h"

/* A list of points, each `depth` integers of `size` bytes, in a grid of the given lengths. */
typedef struct {
  int32_t size;
  int32_t depth;
  int32_t lengths[SNUGFIT_MAX_AXES];
} snugfit_coordinates;

static inline int64_t snugfit_coordinate(const snugfit_coordinates *grid, const void *list,
                                         int32_t i) {
  if (grid->size == 2) return ((const int16_t *)list)[i];
  return grid->size == 4 ? ((const int32_t *)list)[i] : ((const int64_t *)list)[i];
}

/* The row-major number of a point's cell, or -1 if it is outside. Negatives count from the end. */
static inline int32_t snugfit_find_cell(const snugfit_coordinates *grid, const void *list,
                                        int32_t point) {
  int32_t cell = 0;
  for (int32_t axis = 0; axis < grid->depth; ++axis) {
    const int64_t index = snugfit_coordinate(grid, list, point * grid->depth + axis);
    const int32_t length = grid->lengths[axis];
    if (index < -length || index >= length) return -1;
    cell = cell * length + (int32_t)index + (index < 0 ? length : 0);
  }
  return cell;
}

#endif
