/* Picks blocks out of each of the input's grids. Returns 1 if an index is out of range. */
#include "common/move.h"
#include "indexing/coordinates.h"

typedef struct {
  snugfit_rows input, output;
  int32_t block;     /* bytes in a cell */
  int32_t cells;     /* in a grid */
  int32_t points;    /* picked from each grid */
  int32_t row_grids; /* grids in a row of the input */
  int32_t sharing;   /* consecutive grids that have the same points */
  snugfit_coordinates grid;
} snugfit_gather_params;

SNUGFIT_KERNEL int32_t snugfit_gather(const snugfit_gather_params *p, int32_t first, int32_t end,
                                      const void *input, const void *indices, void *output) {
  const int32_t block = p->block, points = p->points, row_points = p->output.bytes / block;
  for (int32_t y = first; y < end; ++y) {
    const uint8_t *row = (const uint8_t *)input + snugfit_row(p->input, y);
    uint8_t *to = (uint8_t *)output + snugfit_row(p->output, y);
    for (int32_t n = y * row_points; n < (y + 1) * row_points; ++n, to += block) {
      const int32_t grid = n / points;
      const int32_t cell =
          snugfit_find_cell(&p->grid, indices, grid / p->sharing * points + n % points);
      if (cell < 0) return 1;
      snugfit_move_small(to, row + (grid % p->row_grids * p->cells + cell) * block, block);
    }
  }
  return 0;
}
