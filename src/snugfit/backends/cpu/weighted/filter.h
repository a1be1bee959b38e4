/* Where a filter's taps fall. */
#ifndef SNUGFIT_FILTER_H
#define SNUGFIT_FILTER_H

#include "common/inlining.h"
#include "common/kernel.h"

/* Along one axis, tap k of output i is input i * stride + k * dilation - pad. */
typedef struct {
  int32_t size, stride, dilation, pad;
  int32_t inputs, outputs;
} snugfit_filter_axis;

/* Of one output's taps, [first, end) fall inside the image; tap 0 is input `origin`. */
typedef struct {
  int32_t origin, first, end;
} snugfit_taps;

/* Always 0 <= first <= end <= size, even for a window that lies wholly in the padding. */
static inline snugfit_taps snugfit_taps_of(const snugfit_filter_axis *axis, int32_t output) {
  snugfit_taps taps = {output * axis->stride - axis->pad, 0, axis->size};
  while (taps.first < taps.end && taps.origin + taps.first * axis->dilation < 0) ++taps.first;
  while (taps.first < taps.end && taps.origin + (taps.end - 1) * axis->dilation >= axis->inputs) {
    --taps.end;
  }
  return taps;
}

/* The input rows under the filter's rows [first, end). The others are padding. */
typedef struct {
  int32_t first, end;
  uint32_t offset, step; /* of the first in the input, and from each to the next */
  uint32_t wrap;         /* the input's size */
} snugfit_lines;

static inline snugfit_lines snugfit_lines_of(const snugfit_filter_axis *vertical,
                                             snugfit_rows input, int32_t y) {
  const snugfit_taps taps = snugfit_taps_of(vertical, y);
  const int32_t top = taps.first < taps.end ? taps.origin + taps.first * vertical->dilation : 0;
  const snugfit_lines lines = {taps.first, taps.end, (uint32_t)snugfit_row(input, top),
                               (uint32_t)vertical->dilation * (uint32_t)input.bytes,
                               (uint32_t)(input.slots * input.bytes)};
  return lines;
}

/* A ring holds the whole window, so a step between its lines wraps at most once. */
SNUGFIT_INLINED uint32_t snugfit_next_line(snugfit_lines lines) {
  const uint32_t next = lines.offset + lines.step;
  return next < lines.wrap ? next : next - lines.wrap;
}

#endif
