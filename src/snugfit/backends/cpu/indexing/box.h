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
    const int64_t index = snugfit_coordinate(&box->corners, corner, axis);
    if (index < 0 || index >= box->corners.lengths[axis]) return 0;
  }
  return 1;
}

/* The byte of the whole at which the box starts, once it is moved until it fits. */
static inline int32_t snugfit_box_start(const snugfit_box *box, const void *corner) {
  int32_t start = 0;
  for (int32_t axis = 0; axis < box->corners.depth; ++axis) {
    const int64_t index = snugfit_coordinate(&box->corners, corner, axis);
    const int32_t last = box->corners.lengths[axis] - 1;
    start += (index < 0 ? 0 : index > last ? last : (int32_t)index) * box->pitches[axis];
  }
  return start;
}

static inline void snugfit_move_box(const snugfit_box *box, uint8_t *to, const uint8_t *from) {
  const snugfit_axis along = box->nest.axes[0];
  for (int32_t number = 0; number < box->nest.lines; ++number) {
    const snugfit_line line = snugfit_find_line(&box->nest, number);
    for (int32_t i = 0; i < along.count; ++i) {
      snugfit_move_small(to + line.offsets[1] + i * along.steps[1],
                         from + line.offsets[0] + i * along.steps[0], box->block);
    }
  }
}

#endif
