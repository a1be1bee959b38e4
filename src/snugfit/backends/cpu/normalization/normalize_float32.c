/* Divides float32 vectors by their length, or by 1e-6 if that is more. The output may be the input.
 */
#include <math.h>

#include "normalization/each_line.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth;
} snugfit_normalize_float32_params;

SNUGFIT_INLINED void snugfit_normalize_reals(const float *from, float *to, int32_t depth) {
  float squares;
  SNUGFIT_SUM_REALS(squares, from, depth, 4, snugfit_mul_f32(x, x));
  const float length = sqrtf(squares), inverse = 1.0f / (length < 1e-6f ? 1e-6f : length);
  SNUGFIT_MAP_REALS(to, from, depth, 4, snugfit_mul_n_f32(x, inverse));
}

SNUGFIT_KERNEL void snugfit_normalize_float32(const snugfit_normalize_float32_params *p,
                                              int32_t first, int32_t end, const void *input,
                                              void *output) {
  SNUGFIT_ALONG_LINES(4, 4, snugfit_normalize_reals((const void *)a, (void *)to, p->depth))
}
