/* The input with a box replaced, whose corner is moved until it fits. The output may be the input.
 */
#include "coordinates.h"
#include "move.h"

typedef struct {
  int32_t size;                      /* bytes in the input */
  int32_t block;                     /* bytes that are contiguous in the box and in the output */
  snugfit_coordinates corners;       /* the grid of those at which the box fits */
  int32_t pitches[SNUGFIT_MAX_AXES]; /* of the output, in bytes */
  snugfit_nest nest;                 /* over the blocks; steps in the box and the output */
} snugfit_update_slice_params;

SNUGFIT_KERNEL void snugfit_update_slice(const snugfit_update_slice_params *p, int32_t first,
                                         int32_t end, const void *input, const void *box,
                                         const void *corner, void *output) {
  (void)first, (void)end;
  if (output != input) memmove(output, input, (size_t)p->size);
  uint8_t *start = output;
  for (int32_t axis = 0; axis < p->corners.depth; ++axis) {
    const int64_t index = snugfit_coordinate(&p->corners, corner, axis);
    const int32_t last = p->corners.lengths[axis] - 1;
    start += (index < 0 ? 0 : index > last ? last : (int32_t)index) * p->pitches[axis];
  }
  const snugfit_axis along = p->nest.axes[0];
  for (int32_t number = 0; number < p->nest.lines; ++number) {
    const snugfit_line line = snugfit_find_line(&p->nest, number);
    const uint8_t *from = (const uint8_t *)box + line.offsets[0];
    uint8_t *to = start + line.offsets[1];
    for (int32_t i = 0; i < along.count; ++i) {
      snugfit_move_small(to + i * along.steps[1], from + i * along.steps[0], p->block);
    }
  }
}
