/* The inputs under a filter, as the tuned kernels find them: by byte offsets into rows. */
#ifndef SNUGFIT_PATCH_H
#define SNUGFIT_PATCH_H

#include "weighted/filter.h"

/* A depthwise kernel keeps a pointer for each tap on the stack. The `any` kernels have more room.
 */
enum { SNUGFIT_MAX_TAPS = 49, SNUGFIT_MAX_ANY_TAPS = 128 };

/* A row of the filter covers `count` runs of `bytes` adjacent inputs, `spacing` apart. For output
 * x the first begins at x * stride - pad, and whatever lies outside the input's row is padding. */
typedef struct {
  int32_t count, bytes, spacing;
  int32_t stride, pad;
} snugfit_runs;

#endif
