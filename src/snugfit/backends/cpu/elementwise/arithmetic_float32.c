/* float32 arithmetic, for the broadcasts that spread.h cannot walk. The output may be either input.
 */
#include "common/real.h"
#include "elementwise/broadcast.h"

typedef struct {
  snugfit_rows left, right, output;
  snugfit_nest nest;
  int32_t arithmetic;     /* a snugfit_arithmetic */
  int32_t propagates_nan; /* from the left too, in a maximum or minimum */
  float low, high;
} snugfit_arithmetic_float32_params;

static inline float snugfit_combine_float32(int32_t arithmetic, int32_t propagates_nan, float x,
                                            float y) {
  if (arithmetic == SNUGFIT_ADD) return x + y;
  if (arithmetic == SNUGFIT_MULTIPLY) return x * y;
  if (arithmetic == SNUGFIT_SUBTRACT) return x - y;
  if (arithmetic == SNUGFIT_DIVIDE) return x / y;
  if (arithmetic == SNUGFIT_PRELU) return x >= 0.0f ? x : x * y;
  if (arithmetic == SNUGFIT_LARGER) return x > y || (propagates_nan && x != x) ? x : y;
  if (arithmetic == SNUGFIT_SMALLER) return x < y || (propagates_nan && x != x) ? x : y;
  return (x - y) * (x - y);
}

static inline void snugfit_arithmetic_float32_line(const snugfit_arithmetic_float32_params *p,
                                                   const float *a, const float *b, float *to) {
  const snugfit_axis axis = p->nest.axes[0];
  const int32_t arithmetic = p->arithmetic, propagates_nan = p->propagates_nan;
  const float low = p->low, high = p->high;
  for (int32_t i = 0; i < axis.count; ++i) {
    const float x = a[i * axis.steps[0]], y = b[i * axis.steps[1]];
    to[i] =
        snugfit_limit_real(snugfit_combine_float32(arithmetic, propagates_nan, x, y), low, high);
  }
}

SNUGFIT_BROADCASTING_KERNEL(snugfit_arithmetic_float32)
