/* float32 to integers by a division each, for a scale that has no snugfit_quantizer. */
#include "common/quantize.h"

#include "common/integers.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_integers integers;
  float scale;
  int32_t even;
} snugfit_quantize_params;

SNUGFIT_KERNEL void snugfit_quantize(const snugfit_quantize_params *p, int32_t first, int32_t end,
                                     const void *input, void *output) {
  const int32_t count = p->input.bytes / (int32_t)sizeof(float);
  for (int32_t y = first; y < end; ++y) {
    const float *from = snugfit_read_row(input, p->input, y);
    void *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < count; ++i) {
      snugfit_store_steps(p->integers, to, i, snugfit_round_quotient(from[i], p->scale, p->even));
    }
  }
}
