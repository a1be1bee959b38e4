/* Where the rows of a copy come from, and where they go. */
#ifndef SNUGFIT_PLACEMENT_H
#define SNUGFIT_PLACEMENT_H

#include "common/move.h"

typedef struct {
  int32_t first_row, end_row;        /* the rows that have anything to copy */
  int32_t row_stride, row_offset;    /* row y reads input row y * row_stride + row_offset */
  int32_t input_start, output_start; /* bytes into the row */
  int32_t block;                     /* bytes that are contiguous on both sides */
} snugfit_placement;

/* Where row y starts to read. */
static inline const uint8_t *snugfit_source_row(const snugfit_placement *place, const void *input,
                                                snugfit_rows rows, int32_t y) {
  const int32_t row = snugfit_row(rows, y * place->row_stride + place->row_offset);
  return (const uint8_t *)input + (row + place->input_start);
}

#endif
