/* An activation's limits on floats, as a pass of its own that most layers do without. */
#ifndef SNUGFIT_LIMITS_H
#define SNUGFIT_LIMITS_H

#include "common/runs.h"

typedef struct {
  int32_t sides; /* that apply: 0, 1 for the low one, or 2 */
  float low, high;
} snugfit_real_limits;

/* NaN stays. `to` may be `a`. */
SNUGFIT_OUTLINED void snugfit_limit_run(const snugfit_real_limits *limits, const float *a,
                                        float *to, int32_t count) {
  const snugfit_f32v low = snugfit_splat_f32(limits->low), high = snugfit_splat_f32(limits->high);
  const float *b = a;
  if (limits->sides == 1) {
    SNUGFIT_RUN(float, float, 4, snugfit_at_least_f32(x, low));
  } else {
    SNUGFIT_RUN(float, float, 4, snugfit_limit_f32(x, low, high));
  }
}

/* The statements, which compute a run, and then p->limits. */
#define SNUGFIT_LIMITED(...)    \
  float *const start = to;      \
  const int32_t length = count; \
  __VA_ARGS__;                  \
  if (p->limits.sides) snugfit_limit_run(&p->limits, start, start, length)

#endif
