/* The input with a box replaced. The output may be the input. */
#include "indexing/box.h"

typedef struct {
  int32_t size; /* bytes in the input */
  snugfit_box box;
} snugfit_update_slice_params;

SNUGFIT_KERNEL void snugfit_update_slice(const snugfit_update_slice_params *p, int32_t first,
                                         int32_t end, const void *input, const void *update,
                                         const void *corner, void *output) {
  (void)first, (void)end;
  if (output != input) memmove(output, input, (size_t)p->size);
  uint8_t *to = (uint8_t *)output + snugfit_box_start(&p->box, corner);
  snugfit_move_nest(to, update, &p->box.nest, p->box.block);
}
