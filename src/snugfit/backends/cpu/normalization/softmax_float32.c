/* float32 softmax. The output may be the input. */
#include <math.h>

#include "common/kernel.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth;
  float beta;
} snugfit_softmax_float32_params;

SNUGFIT_KERNEL void snugfit_softmax_float32(const snugfit_softmax_float32_params *p, int32_t first,
                                            int32_t end, const void *input, void *output) {
  const int32_t depth = p->depth, count = p->input.bytes / (int32_t)sizeof(float);
  for (int32_t y = first; y < end; ++y) {
    const float *from = snugfit_read_row(input, p->input, y);
    float *to = snugfit_write_row(output, p->output, y);
    for (int32_t done = 0; done < count; done += depth, from += depth, to += depth) {
      float largest = from[0], sum = 0.0f;
      for (int32_t i = 1; i < depth; ++i) {
        if (p->beta < 0.0f ? from[i] < largest : from[i] > largest) largest = from[i];
      }
      for (int32_t i = 0; i < depth; ++i) {
        to[i] = expf((from[i] - largest) * p->beta);
        sum += to[i];
      }
      for (int32_t i = 0; i < depth; ++i) to[i] /= sum;
    }
  }
}
