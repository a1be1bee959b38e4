/* Block x of output row y is block columns[x] of input row rows[y]. */
#include "move.h"

typedef struct {
  snugfit_rows input, output;
  int32_t count; /* blocks in an output row */
  int32_t block; /* bytes in each */
} snugfit_gather_params;

SNUGFIT_KERNEL void snugfit_gather(const snugfit_gather_params *p, int32_t first, int32_t end,
                                   const void *input, const void *rows, const void *columns,
                                   void *output) {
  const int32_t *row_of = rows, *column_of = columns;
  const int32_t count = p->count, block = p->block;
  for (int32_t y = first; y < end; ++y) {
    const uint8_t *from = (const uint8_t *)input + snugfit_row(p->input, row_of[y]);
    uint8_t *to = (uint8_t *)output + snugfit_row(p->output, y);
    if (block == 1) {
      for (int32_t x = 0; x < count; ++x) to[x] = from[column_of[x]];
    } else if (block == 4) {
      for (int32_t x = 0; x < count; ++x) memcpy(to + 4 * x, from + 4 * column_of[x], 4);
    } else {
      for (int32_t x = 0; x < count; ++x) {
        snugfit_move(to + x * block, from + column_of[x] * block, block);
      }
    }
  }
}
