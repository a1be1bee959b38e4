/* float32 softmax. The output may be the input. */
#include <math.h>

#include "common/exponential.h"
#include "normalization/each_line.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth;
  float beta;
} snugfit_softmax_float32_params;

SNUGFIT_INLINED void snugfit_softmax_reals(const float *from, float *to, int32_t depth,
                                           float beta) {
  if (SNUGFIT_RARELY(beta < 0.0f)) {
    SNUGFIT_MAP_REALS(to, from, depth, 1, snugfit_negate_f32(x));
    from = to, beta = -beta;
  }
  const float largest = snugfit_largest_real(-INFINITY, from, depth);
  snugfit_f32v sums = snugfit_splat_f32(0.0f);
  float *powers = to;
  SNUGFIT_WALK(depth, 1, snugfit_f32v, 4, from, snugfit_load_real_lanes(at, lanes),
               const snugfit_f32v power =
                   snugfit_exp_f32(snugfit_mul_n_f32(snugfit_sub_n_f32(x, largest), beta));
               snugfit_store_real_lanes(powers, power, lanes);
               sums = snugfit_add_f32(sums, snugfit_only_reals(power, lanes)),
               powers = snugfit_step(powers, 4 * taken));
  const float inverse = 1.0f / snugfit_add_across_f32(0.0f, sums);
  SNUGFIT_MAP_REALS(to, to, depth, 4, snugfit_mul_n_f32(x, inverse));
}

SNUGFIT_KERNEL void snugfit_softmax_float32(const snugfit_softmax_float32_params *p, int32_t first,
                                            int32_t end, const void *input, void *output) {
  SNUGFIT_ALONG_LINES(4, 4, snugfit_softmax_reals((const void *)a, (void *)to, p->depth, p->beta))
}
