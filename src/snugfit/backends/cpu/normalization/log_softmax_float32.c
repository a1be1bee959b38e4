/* The logarithm of a float32 softmax. The output may be the input. */
#include <math.h>

#include "common/exponential.h"
#include "normalization/each_line.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth;
  float beta;
} snugfit_log_softmax_float32_params;

SNUGFIT_INLINED void snugfit_log_softmax_reals(const float *from, float *to, int32_t depth,
                                               float beta) {
  const float largest = snugfit_largest_real(-INFINITY, from, depth);
  float sum;
  SNUGFIT_SUM_REALS(sum, from, depth, 1,
                    snugfit_exp_f32(snugfit_mul_n_f32(snugfit_sub_n_f32(x, largest), beta)));
  const float logarithm = logf(sum);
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
