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

#endif
