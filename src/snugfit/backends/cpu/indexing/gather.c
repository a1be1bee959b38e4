/* Picks blocks out of each of the input's grids. Returns 1 if an index is out of range. */
#include "common/move.h"
#include "common/runs.h"
#include "indexing/coordinates.h"

typedef struct {
  snugfit_rows input, output;
  int32_t block;      /* bytes in a cell */
  int32_t cells;      /* in a grid */
  int32_t points;     /* picked from each grid */
  int32_t row_points; /* in a row of the output */
  int32_t row_grids;  /* grids in a row of the input */
  int32_t sharing;    /* consecutive grids that have the same points */
  snugfit_coordinates grid;
} snugfit_gather_params;

/* A grid starts at byte `start` of its row, and has the points that are numbered below `stop`. */
typedef struct {
  int32_t number, start, stop;
} snugfit_grid_place;

static inline snugfit_grid_place snugfit_find_grid(const snugfit_gather_params *p, int32_t number) {
  const snugfit_grid_place grid = {number, number % p->row_grids * p->cells * p->block,
                                   (number / p->sharing + 1) * p->points};
  return grid;
}

SNUGFIT_INLINED int32_t snugfit_pick_blocks(const snugfit_coordinates *grid, const void *indices,
                                            int32_t point, int32_t end, uint8_t *to,
                                            const uint8_t *cells, int32_t block) {
  do {
    const int32_t cell = snugfit_find_cell(grid, indices, point);
    if (cell < 0) return 1;
    snugfit_move_small(to, cells + cell * block, block);
    to += block;
  } while (++point < end);
  return 0;
}

/* Some points of one grid. Most grids have one axis, whose description then stays in registers. */
SNUGFIT_OUTLINED int32_t snugfit_pick_points(const snugfit_gather_params *p, const void *indices,
                                             int32_t point, int32_t end, uint8_t *to,
                                             const uint8_t *cells) {
  if (p->grid.depth != 1)
    return snugfit_pick_blocks(&p->grid, indices, point, end, to, cells, p->block);
  const snugfit_coordinates axis = {p->grid.size, 1, {p->grid.lengths[0]}};
  if (p->block == 1) return snugfit_pick_blocks(&axis, indices, point, end, to, cells, 1);
  if (p->block == 4) return snugfit_pick_blocks(&axis, indices, point, end, to, cells, 4);
  return snugfit_pick_blocks(&axis, indices, point, end, to, cells, p->block);
}

SNUGFIT_KERNEL int32_t snugfit_gather(const snugfit_gather_params *p, int32_t first, int32_t end,
                                      const void *input, const void *indices, void *output) {
  const int32_t block = p->block, points = p->points;
  snugfit_grid_place grid = {0, 0, points};
  int32_t point = first * p->row_points;
  if (point >= points) {
    grid = snugfit_find_grid(p, point / points);
    point = grid.stop - points + point % points;
  }
  for (int32_t y = first, rows; y < end; y += rows) {
    /* Rows that all pick from the whole input go together, until a ring wraps. */
    rows = p->input.bytes == 0 ? end - y : 1;
    const uint8_t *row = snugfit_read_row(input, p->input, y);
    uint8_t *to = (uint8_t *)output + snugfit_find_rows(p->output, y, &rows);
    for (int32_t left = rows * p->row_points, taken; left > 0; left -= taken) {
      if (point == grid.stop) {
        grid = snugfit_find_grid(p, grid.number + 1);
        point = grid.stop - points;
      }
      taken = snugfit_smaller(left, grid.stop - point);
      if (snugfit_pick_points(p, indices, point, point + taken, to, row + grid.start)) return 1;
      point += taken, to += taken * block;
    }
  }
  return 0;
}
