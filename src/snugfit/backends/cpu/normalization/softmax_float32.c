/* float32 softmax. The output may be the input. */
#include <math.h>

#include "normalization/real_powers.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth;
  float rate; /* beta / ln 2 */
} snugfit_softmax_float32_params;

SNUGFIT_INLINED void snugfit_softmax_reals(const float *from, float *to, int32_t depth,
                                           float rate) {
  if (SNUGFIT_RARELY(rate < 0.0f)) {
    SNUGFIT_MAP_REALS(to, from, depth, 1, snugfit_negate_f32(x));
    from = to, rate = -rate;
  }
  const float largest = snugfit_largest_real(-INFINITY, from, depth);
  const float inverse = 1.0f / snugfit_sum_real_powers(1, from, to, depth, largest, rate);
  SNUGFIT_MAP_REALS(to, to, depth, 4, snugfit_mul_n_f32(x, inverse));
}

SNUGFIT_KERNEL void snugfit_softmax_float32(const snugfit_softmax_float32_params *p, int32_t first,
                                            int32_t end, const void *input, void *output) {
  SNUGFIT_ALONG_LINES(4, 4, snugfit_softmax_reals((const void *)a, (void *)to, p->depth, p->rate))
}
