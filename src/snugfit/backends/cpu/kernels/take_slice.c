/* A box out of the input. */
#include "box.h"

typedef struct {
  snugfit_box box;
} snugfit_take_slice_params;

SNUGFIT_KERNEL void snugfit_take_slice(const snugfit_take_slice_params *p, int32_t first,
                                       int32_t end, const void *input, const void *corner,
                                       void *output) {
  (void)first, (void)end;
  snugfit_move_box(&p->box, output, (const uint8_t *)input + snugfit_box_start(&p->box, corner));
}
