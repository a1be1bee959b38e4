/* A box within a whole tensor, whose corner arrives at run time. */
#ifndef SNUGFIT_BOX_H
#define SNUGFIT_BOX_H

#include "common/move.h"
#include "indexing/coordinates.h"

typedef struct {
  int32_t block;                     /* bytes that are contiguous in the box and in the whole */
  snugfit_coordinates corners;       /* the grid of those at which the box fits */
  int32_t pitches[SNUGFIT_MAX_AXES]; /* of the whole, in bytes */
  snugfit_nest nest;                 /* over the blocks; steps in the source and the target */
} snugfit_box;

static inline int snugfit_box_fits(const snugfit_box *box, const void *corner) {
  for (int32_t axis = 0; axis < box->corners.depth; ++axis) {
    const int32_t index = snugfit_coordinate(&box->corners, corner, axis);
    if (index < 0 || index >= box->corners.lengths[axis]) return 0;
  }
  return 1;
}

/* The byte of the whole at which the box starts, once it is moved until it fits. */
static inline int32_t snugfit_box_start(const snugfit_box *box, const void *corner) {
  int32_t start = 0;
  for (int32_t axis = 0; axis < box->corners.depth; ++axis) {
    const int32_t index = snugfit_coordinate(&box->corners, corner, axis);
    const int32_t last = box->corners.lengths[axis] - 1;
    start += snugfit_clamp(index, 0, last) * box->pitches[axis];
  }
  return start;
}

#endif
