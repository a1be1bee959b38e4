/* Copies one block of bytes between operands of one row. */
#include "common/move.h"

typedef struct {
  snugfit_rows input, output;
  int32_t input_start, output_start, block;
} snugfit_copy_block_params;

SNUGFIT_KERNEL void snugfit_copy_block(const snugfit_copy_block_params *p, int32_t first,
                                       int32_t end, const void *input, void *output) {
  (void)first, (void)end;
  const uint8_t *from = (const uint8_t *)input + p->input_start;
  snugfit_move_small((uint8_t *)output + p->output_start, from, p->block);
}
