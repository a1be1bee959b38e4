/* The input with blocks replaced, in order. The output may be the input. Returns 1 if an index is
 * out of range.
 */
#include "common/move.h"
#include "indexing/coordinates.h"

typedef struct {
  int32_t size;  /* bytes in the input */
  int32_t block; /* bytes in a cell */
  int32_t points;
  snugfit_coordinates grid;
} snugfit_scatter_params;

SNUGFIT_KERNEL int32_t snugfit_scatter(const snugfit_scatter_params *p, int32_t first, int32_t end,
                                       const void *input, const void *indices, const void *updates,
                                       void *output) {
  (void)first, (void)end;
  const int32_t block = p->block;
  if (output != input) memmove(output, input, (size_t)p->size);
  for (int32_t point = 0; point < p->points; ++point) {
    const int32_t cell = snugfit_find_cell(&p->grid, indices, point);
    if (cell < 0) return 1;
    snugfit_move_small((uint8_t *)output + cell * block, (const uint8_t *)updates + point * block,
                       block);
  }
  return 0;
}
