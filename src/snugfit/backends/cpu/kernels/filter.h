/* Where a filter's taps fall. */
#ifndef SNUGFIT_FILTER_H
#define SNUGFIT_FILTER_H

#include "kernel.h"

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

#endif
