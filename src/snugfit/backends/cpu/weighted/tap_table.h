/* A pointer to the pixel under each tap, so that a depthwise loop knows no borders and no rings.
 * A tap in the padding points to a constant pixel of zero points. */
#ifndef SNUGFIT_TAP_TABLE_H
#define SNUGFIT_TAP_TABLE_H

#include "weighted/patch.h"

typedef struct {
  snugfit_filter_axis vertical;
  snugfit_runs runs; /* one for each tap */
  int32_t inner_end; /* the first output whose window passes the right edge */
} snugfit_tap_shape;

/* Fills the table for output x. Returns how many outputs it serves, each `runs.stride` bytes
 * further on: all up to the right edge if no tap is padding, and otherwise one. */
SNUGFIT_INLINED int32_t snugfit_point_taps(const snugfit_tap_shape *shape, snugfit_rows rows,
                                           snugfit_lines lines, int32_t x, const int8_t *input,
                                           const int8_t *padding, const int8_t **taps) {
  const int32_t start = x * shape->runs.stride - shape->runs.pad;
  const int32_t count = shape->runs.count, spacing = shape->runs.spacing;
  const int8_t **tap = taps;
  for (int32_t left = lines.first * count; left > 0; --left) *tap++ = padding;
  for (int32_t row = lines.first; row < lines.end; ++row) {
    const int8_t *const line = input + lines.offset, **const row_end = tap + count;
    uint32_t at = (uint32_t)start;
    do {
      *tap++ = at < (uint32_t)rows.bytes ? line + at : padding;
      at += (uint32_t)spacing;
    } while (tap != row_end);
    lines.offset = snugfit_next_line(lines);
  }
  for (int32_t left = (shape->vertical.size - lines.end) * count; left > 0; --left) {
    *tap++ = padding;
  }
  const int whole = lines.end - lines.first == shape->vertical.size && start >= 0;
  return whole && x < shape->inner_end ? shape->inner_end - x : 1;
}

#endif
