/* The pixels that a bilinear resize blends. */
#ifndef SNUGFIT_CELLS_H
#define SNUGFIT_CELLS_H

#include "common/lanes.h"
#include "resampling/sampling.h"

/* The four pixels around a position: the top left one, and the bytes from it to the others. */
typedef struct {
  const uint8_t *top_left;
  int32_t right, below;
} snugfit_cell;

/* An entry of the table that has one for each output column. */
typedef struct {
  uint32_t place; /* twice the left pixel's bytes into a row, plus one if it has a right one */
  union {
    int32_t steps; /* of 1/1024 */
    float real;
  } across; /* from the left pixel to the right */
} snugfit_cell_column;

SNUGFIT_INLINED snugfit_cell snugfit_cell_at(const snugfit_cell_column *column,
                                             const uint8_t *above, int32_t below, int32_t pixel) {
  return (snugfit_cell){above + (column->place >> 1), (int32_t)(column->place & 1) * pixel, below};
}

/* For each vector of the cell's channels, `load` reads the `lanes` at `at` of each corner. The
 * statement has those as x[0] to x[3], from left to right and then down, and stores at `to`,
 * which moves on to the next pixel. */
#define SNUGFIT_EACH_CHANNEL(cell, channels, size, Vector, load, statement)                       \
  do {                                                                                            \
    int32_t diagonal = (cell).right + (cell).below;                                               \
    SNUGFIT_OPAQUE(diagonal);                                                                     \
    const int32_t corners[4] = {0, (cell).right, (cell).below, diagonal};                         \
    const uint8_t *corner = (cell).top_left;                                                      \
    for (uint32_t turns = (uint32_t)(channels) / SNUGFIT_S32_LANES; turns > 0; --turns) {         \
      SNUGFIT_AT_CORNERS(SNUGFIT_ALL_LANES, Vector, load, statement)                              \
      corner = snugfit_step(corner, SNUGFIT_S32_LANES * (size));                                  \
      to = snugfit_step(to, SNUGFIT_S32_LANES * (size));                                          \
    }                                                                                             \
    if ((channels) & (SNUGFIT_S32_LANES - 1)) {                                                   \
      SNUGFIT_AT_CORNERS(SNUGFIT_FIRST_LANES((channels) & (SNUGFIT_S32_LANES - 1)), Vector, load, \
                         statement)                                                               \
      to += ((channels) & (SNUGFIT_S32_LANES - 1)) * (size);                                      \
    }                                                                                             \
  } while (0)

#define SNUGFIT_AT_CORNERS(these_lanes, Vector, load, statement)                \
  const snugfit_lanes lanes = these_lanes;                                      \
  Vector x[4];                                                                  \
  SNUGFIT_REPEAT(4, const uint8_t *const at = corner + corners[k]; x[k] = load) \
  if (SNUGFIT_S32_LANES == 1) SNUGFIT_BARRIER();                                \
  statement;

#endif
