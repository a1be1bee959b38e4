/* int32 to float32. Narrower integers have kernels in converters/. */
#include "common/integers.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_integers integers;
  float scale;
} snugfit_dequantize_params;

SNUGFIT_KERNEL void snugfit_dequantize(const snugfit_dequantize_params *p, int32_t first,
                                       int32_t end, const void *input, void *output) {
  const snugfit_integers integers = p->integers;
  const int32_t count = p->output.bytes / (int32_t)sizeof(float);
  const float scale = p->scale;
  for (int32_t y = first; y < end; ++y) {
    const void *from = snugfit_read_row(input, p->input, y);
    float *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < count; ++i)
      to[i] = scale * (float)snugfit_load_steps(integers, from, i);
  }
}
