/* A strided copy of blocks of bytes: transposes, slices, and the parts of pads and joins. */
#include "movement/placement.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_placement place;
  snugfit_nest nest; /* over a row's blocks; steps in the input and the output */
} snugfit_copy_params;

SNUGFIT_KERNEL void snugfit_copy(const snugfit_copy_params *p, int32_t first, int32_t end,
                                 const void *input, void *output) {
  const snugfit_placement *place = &p->place;
  end = snugfit_smaller(end, place->end_row);
  for (int32_t y = snugfit_larger(first, place->first_row); y < end; ++y) {
    const uint8_t *from = snugfit_source_row(place, input, p->input, y);
    uint8_t *to = (uint8_t *)output + snugfit_row(p->output, y) + place->output_start;
    snugfit_move_nest(to, from, &p->nest, place->block);
  }
}
