/* A copy whose blocks are evenly spaced from one row into the next, as in a slice or a join of
 * channels. So rows go together, until a ring wraps.
 */
#include "movement/placement.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_placement place;
  snugfit_axis blocks; /* of a row */
  int32_t most_rows;   /* at a time, so that they stay in a cache from column to column */
} snugfit_copy_rows_params;

SNUGFIT_KERNEL void snugfit_copy_rows(const snugfit_copy_rows_params *p, int32_t first, int32_t end,
                                      const void *input, void *output) {
  const snugfit_placement *place = &p->place;
  end = snugfit_smaller(end, place->end_row);
  for (int32_t y = snugfit_larger(first, place->first_row), rows; y < end; y += rows) {
    const int32_t source = (y * place->row_stride + place->row_offset) % p->input.slots;
    const int32_t target = y % p->output.slots;
    const uint8_t *from = (const uint8_t *)input + (source * p->input.bytes + place->input_start);
    uint8_t *to = (uint8_t *)output + target * p->output.bytes + place->output_start;
    snugfit_axis blocks = p->blocks;
    if ((rows = end - y) > 1) {
      rows = snugfit_smaller(rows, (p->input.slots - 1 - source) / place->row_stride + 1);
      rows = snugfit_smaller(rows, snugfit_smaller(p->output.slots - target, p->most_rows));
      blocks.count *= rows;
    }
    if (blocks.count == 1 || (blocks.steps[0] == place->block && blocks.steps[1] == place->block)) {
      snugfit_move(to, from, blocks.count * place->block);
    } else {
      snugfit_move_blocks(to, from, &blocks, place->block);
    }
  }
}
