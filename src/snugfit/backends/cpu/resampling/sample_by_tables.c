/* Block x of output row y is block columns[x] of input row rows[y]. */
#include "common/move.h"

typedef struct {
  snugfit_rows input, output;
  int32_t count; /* blocks in an output row */
  int32_t block; /* bytes in each */
} snugfit_sample_by_tables_params;

SNUGFIT_KERNEL void snugfit_sample_by_tables(const snugfit_sample_by_tables_params *p,
                                             int32_t first, int32_t end, const void *input,
                                             const void *rows, const void *columns, void *output) {
  const int32_t *row_of = rows, *column_of = columns;
  const int32_t count = p->count, block = p->block;
  for (int32_t y = first; y < end; ++y) {
    const uint8_t *from = (const uint8_t *)input + snugfit_row(p->input, row_of[y]);
    uint8_t *to = (uint8_t *)output + snugfit_row(p->output, y);
    for (int32_t x = 0; x < count; ++x, to += block) {
      snugfit_move_small(to, from + column_of[x] * block, block);
    }
  }
}
