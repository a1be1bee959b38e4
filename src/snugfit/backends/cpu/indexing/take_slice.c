/* A box out of the input. Returns 1 if it does not lie within. */
#include "indexing/box.h"

typedef struct {
  snugfit_box box;
} snugfit_take_slice_params;

SNUGFIT_KERNEL int32_t snugfit_take_slice(const snugfit_take_slice_params *p, int32_t first,
                                          int32_t end, const void *input, const void *corner,
                                          void *output) {
  (void)first, (void)end;
  if (!snugfit_box_fits(&p->box, corner)) return 1;
  const uint8_t *from = (const uint8_t *)input + snugfit_box_start(&p->box, corner);
  snugfit_move_nest(output, from, &p->box.nest, p->box.block);
  return 0;
}
