/* float32 to integers, with halves rounded away from zero or to even. NaN becomes the lowest. */
#include "common/integers.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_integers integers;
  float scale;
  int32_t even;
} snugfit_quantize_params;

SNUGFIT_KERNEL void snugfit_quantize(const snugfit_quantize_params *p, int32_t first, int32_t end,
                                     const void *input, void *output) {
  const snugfit_integers integers = p->integers;
  const int32_t count = p->input.bytes / (int32_t)sizeof(float);
  const float scale = p->scale, beyond = 65536.0f;
  for (int32_t y = first; y < end; ++y) {
    const float *from = snugfit_read_row(input, p->input, y);
    void *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < count; ++i) {
      float steps = from[i] / scale;
      if (!(steps > -beyond)) steps = -beyond;
      if (steps > beyond) steps = beyond;
      /* Doubling is exact, where adding a half is not. */
      const int32_t halves = (int32_t)(2.0f * steps);
      int32_t nearest = halves - halves / 2;
      if (p->even && nearest % 2 != 0 && (float)halves == 2.0f * steps) nearest = halves / 2;
      snugfit_store_steps(integers, to, i, nearest);
    }
  }
}
