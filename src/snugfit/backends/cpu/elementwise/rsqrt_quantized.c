/* 1 / sqrt(x) of quantized integers, which saturates at zero. Returns 1 for a value below zero. The
 * output may be the input.
 */
#include "common/inverse_root.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_integers from, to;
  int32_t count;         /* elements in a row */
  int32_t fraction_bits; /* of a root, before the factor scales it */
  snugfit_scale factor;
} snugfit_rsqrt_quantized_params;

SNUGFIT_KERNEL int32_t snugfit_rsqrt_quantized(const snugfit_rsqrt_quantized_params *p,
                                               int32_t first, int32_t end, const void *input,
                                               void *output) {
  for (int32_t y = first; y < end; ++y) {
    const void *from = snugfit_read_row(input, p->input, y);
    void *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < p->count; ++i) {
      const int32_t steps = snugfit_load_steps(p->from, from, i);
      if (steps < 0) return 1;
      int32_t result = INT32_MAX;
      if (steps > 0) {
        snugfit_scale root = snugfit_inverse_root(steps);
        root.shift += p->fraction_bits;
        result = snugfit_times(snugfit_times(1, root), p->factor);
      }
      snugfit_store_steps(p->to, to, i, result);
    }
  }
  return 0;
}
