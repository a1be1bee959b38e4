/* The inputs under a filter, as the tuned kernels find them: by byte offsets into rows. */
#ifndef SNUGFIT_PATCH_H
#define SNUGFIT_PATCH_H

#include "weighted/filter.h"

/* A row of the filter covers `count` runs of `bytes` adjacent inputs, `spacing` apart. For output
 * x the first begins at x * stride - pad, and whatever lies outside the input's row is padding. */
typedef struct {
  int32_t count, bytes, spacing;
  int32_t stride, pad;
} snugfit_runs;

/* A window that begins in [0, this) is one run wide and meets no padding. */
SNUGFIT_INLINED uint32_t snugfit_solid_end(const snugfit_filter_axis *vertical, snugfit_rows input,
                                           const snugfit_runs *runs, snugfit_lines lines) {
  const int solid = lines.end - lines.first == vertical->size && runs->count == 1;
  return solid && runs->bytes <= input.bytes ? (uint32_t)(input.bytes - runs->bytes + 1) : 0;
}

#endif
