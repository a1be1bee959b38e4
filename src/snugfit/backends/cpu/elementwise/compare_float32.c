/* Comparisons of float32 elements, with broadcasting. */
#include "elementwise/broadcast.h"

typedef struct {
  snugfit_rows left, right, output;
  snugfit_nest nest;
  int32_t outcomes; /* a set of snugfit_outcome */
} snugfit_compare_float32_params;

static inline void snugfit_compare_float32_line(const snugfit_compare_float32_params *p,
                                                const float *a, const float *b, uint8_t *to) {
  const snugfit_axis axis = p->nest.axes[0];
  const int32_t outcomes = p->outcomes;
  for (int32_t i = 0; i < axis.count; ++i) {
    const float x = a[i * axis.steps[0]], y = b[i * axis.steps[1]];
    const int32_t outcome = x < y    ? SNUGFIT_LESS
                            : x > y  ? SNUGFIT_GREATER
                            : x == y ? SNUGFIT_EQUAL
                                     : SNUGFIT_UNORDERED;
    to[i] = (outcomes & outcome) != 0;
  }
}

SNUGFIT_BROADCASTING_KERNEL(snugfit_compare_float32)
