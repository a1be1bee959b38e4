/* float32 powers, with broadcasting. The output may be either input. */
#include <math.h>

#include "common/real.h"
#include "elementwise/broadcast.h"

typedef struct {
  snugfit_rows left, right, output;
  snugfit_nest nest;
  float low, high;
} snugfit_power_float32_params;

static inline void snugfit_power_float32_line(const snugfit_power_float32_params *p, const float *a,
                                              const float *b, float *to) {
  const snugfit_axis axis = p->nest.axes[0];
  for (int32_t i = 0; i < axis.count; ++i) {
    to[i] = snugfit_limit_real(powf(a[i * axis.steps[0]], b[i * axis.steps[1]]), p->low, p->high);
  }
}

SNUGFIT_BROADCASTING_KERNEL(snugfit_power_float32)
