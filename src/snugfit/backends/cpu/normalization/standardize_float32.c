/* Layer normalization of float32, or its form without the mean. The output may be the input.
 *
 * The table has each channel's gain, and then each one's bias.
 */
#include <math.h>

#include "normalization/each_line.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth;
  int32_t centres;
  float epsilon;
} snugfit_standardize_float32_params;

SNUGFIT_INLINED void snugfit_standardize_line(const snugfit_standardize_float32_params *p,
                                              const float *gains, const float *from, float *to) {
  const int32_t depth = p->depth;
  float sum = 0.0f, squares;
  if (p->centres) SNUGFIT_SUM_REALS(sum, from, depth, 4, x);
  /* A reciprocal could miss the mean of equal values, and a small epsilon would magnify that. */
  const float mean = sum / (float)depth;
  SNUGFIT_SUM_REALS(squares, from, depth, 4,
                    snugfit_mul_f32(snugfit_sub_n_f32(x, mean), snugfit_sub_n_f32(x, mean)));
  const float inverse = 1.0f / sqrtf(squares / (float)depth + p->epsilon);
  const float *biases = gains + depth;
  SNUGFIT_WALK(
      depth, 4, snugfit_f32v, 4, from, snugfit_load_real_lanes(at, lanes),
      const snugfit_f32v gain = snugfit_load_real_lanes(gains + k, lanes);
      const snugfit_f32v bias = snugfit_load_real_lanes(biases + k, lanes);
      const snugfit_f32v standard = snugfit_mul_n_f32(snugfit_sub_n_f32(x, mean), inverse);
      snugfit_store_real_lanes(to + k, snugfit_add_product_f32(bias, standard, gain), lanes),
      (gains = snugfit_step(gains, 4 * taken), biases = snugfit_step(biases, 4 * taken),
       to = snugfit_step(to, 4 * taken)));
}

SNUGFIT_KERNEL void snugfit_standardize_float32(const snugfit_standardize_float32_params *p,
                                                int32_t first, int32_t end, const void *input,
                                                const void *table, void *output) {
  SNUGFIT_ALONG_LINES(4, 4, snugfit_standardize_line(p, table, (const void *)a, (void *)to))
}
