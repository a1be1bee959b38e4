/* Divides float32 vectors by their length, or by 1e-6 if that is more. The output may be the input.
 */
#include <math.h>

#include "common/kernel.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth;
} snugfit_normalize_float32_params;

SNUGFIT_KERNEL void snugfit_normalize_float32(const snugfit_normalize_float32_params *p,
                                              int32_t first, int32_t end, const void *input,
                                              void *output) {
  const int32_t depth = p->depth, count = p->input.bytes / (int32_t)sizeof(float);
  for (int32_t y = first; y < end; ++y) {
    const float *from = snugfit_read_row(input, p->input, y);
    float *to = snugfit_write_row(output, p->output, y);
    for (int32_t done = 0; done < count; done += depth, from += depth, to += depth) {
      float squares = 0.0f;
      for (int32_t i = 0; i < depth; ++i) squares += from[i] * from[i];
      float length = sqrtf(squares);
      if (length < 1e-6f) length = 1e-6f;
      for (int32_t i = 0; i < depth; ++i) to[i] = from[i] / length;
    }
  }
}
