/* The logarithm of a float32 softmax. The output may be the input. */
#include <math.h>

#include "normalization/real_powers.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth;
  float beta;
} snugfit_log_softmax_float32_params;

SNUGFIT_INLINED void snugfit_log_softmax_reals(const float *from, float *to, int32_t depth,
                                               float beta) {
  const float largest = snugfit_largest_real(-INFINITY, from, depth);
  const float logarithm =
      logf(snugfit_sum_real_powers(0, from, to, depth, largest, beta * 1.44269504f));
  SNUGFIT_MAP_REALS(
      to, from, depth, 4,
      snugfit_sub_n_f32(snugfit_mul_n_f32(snugfit_sub_n_f32(x, largest), beta), logarithm));
}

SNUGFIT_KERNEL void snugfit_log_softmax_float32(const snugfit_log_softmax_float32_params *p,
                                                int32_t first, int32_t end, const void *input,
                                                void *output) {
  SNUGFIT_ALONG_LINES(4, 4,
                      snugfit_log_softmax_reals((const void *)a, (void *)to, p->depth, p->beta))
}
