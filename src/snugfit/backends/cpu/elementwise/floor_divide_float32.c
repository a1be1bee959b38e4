/* The float32 quotient rounded down, or its remainder, with broadcasting. Returns 1 for a quotient
 * by zero, as TFLite does. The output may be either input.
 */
#include <math.h>

#include "common/real.h"
#include "elementwise/broadcast.h"

typedef struct {
  snugfit_rows left, right, output;
  snugfit_nest nest;
  int32_t arithmetic; /* SNUGFIT_FLOOR_DIVIDE or SNUGFIT_FLOOR_MODULO */
  float low, high;
} snugfit_floor_divide_float32_params;

static inline int snugfit_signs_differ(float x, float y) {
  return (x < 0.0f && y > 0.0f) || (x > 0.0f && y < 0.0f);
}

static inline float snugfit_floor_quotient(float x, float y) {
  /* The division may round up to a whole number, which the exact remainder gives away. */
  const float quotient = floorf(x / y);
  return snugfit_signs_differ(fmaf(-quotient, y, x), y) ? quotient - 1.0f : quotient;
}

static inline float snugfit_floor_remainder(float x, float y) {
  const float rest = fmodf(x, y);
  return snugfit_signs_differ(rest, y) ? rest + y : rest;
}

static inline int snugfit_floor_divide_float32_line(const snugfit_floor_divide_float32_params *p,
                                                    const float *a, const float *b, float *to) {
  const snugfit_axis axis = p->nest.axes[0];
  for (int32_t i = 0; i < axis.count; ++i) {
    const float x = a[i * axis.steps[0]], y = b[i * axis.steps[1]];
    if (p->arithmetic == SNUGFIT_FLOOR_DIVIDE && y == 0.0f) return 1;
    const float z = p->arithmetic == SNUGFIT_FLOOR_DIVIDE ? snugfit_floor_quotient(x, y)
                                                          : snugfit_floor_remainder(x, y);
    to[i] = snugfit_limit_real(z, p->low, p->high);
  }
  return 0;
}

SNUGFIT_DIVIDING_KERNEL(snugfit_floor_divide_float32)
