/* The inputs under a filter, as the vector kernels find them: by byte offsets into rows. */
#ifndef SNUGFIT_PATCH_H
#define SNUGFIT_PATCH_H

#include "filter.h"
#include "inlining.h"

/* A row of the filter covers `count` runs of `bytes` adjacent inputs, `spacing` apart. For output
 * x the first begins at x * stride - pad, and whatever lies outside the input's row is padding. */
typedef struct {
  int32_t count, bytes, spacing;
  int32_t stride, pad;
} snugfit_runs;

/* The filter's rows [first, end) are inside the image. The first of them is at `offset`. */
typedef struct {
  int32_t first, end, offset;
} snugfit_lines;

SNUGFIT_INLINED snugfit_lines snugfit_lines_of(const snugfit_filter_axis *vertical,
                                               snugfit_rows input, int32_t y) {
  const snugfit_taps taps = snugfit_taps_of(vertical, y);
  snugfit_lines lines = {taps.first, taps.end, 0};
  if (taps.first < taps.end) {
    lines.offset = snugfit_row(input, taps.origin + taps.first * vertical->dilation);
  }
  return lines;
}

/* The offset of the filter's next row. A ring holds the whole window, so it wraps at most once. */
SNUGFIT_INLINED int32_t snugfit_next_line(const snugfit_filter_axis *vertical, snugfit_rows input,
                                          int32_t offset) {
  const uint32_t next = (uint32_t)offset + (uint32_t)vertical->dilation * (uint32_t)input.bytes;
  const uint32_t size = (uint32_t)(input.slots * input.bytes);
  return (int32_t)(next < size ? next : next - size);
}

#endif
