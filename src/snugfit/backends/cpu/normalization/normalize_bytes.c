/* Divides int8 or uint8 vectors by their length, in steps of 1/128. The output may be the input. */
#include "common/inverse_root.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth; /* so small that the squares sum within int32 */
  snugfit_integers from, to;
  /* Of the 7 fractional bits, those that an input gets before it is scaled and not while. */
  int32_t early_bits;
} snugfit_normalize_bytes_params;

SNUGFIT_KERNEL void snugfit_normalize_bytes(const snugfit_normalize_bytes_params *p, int32_t first,
                                            int32_t end, const void *input, void *output) {
  const int32_t depth = p->depth;
  for (int32_t y = first; y < end; ++y) {
    const uint8_t *from = snugfit_read_row(input, p->input, y);
    uint8_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t done = 0; done < p->input.bytes; done += depth, from += depth, to += depth) {
      int32_t squares = 0;
      for (int32_t i = 0; i < depth; ++i) {
        const int32_t steps = snugfit_load_steps(p->from, from, i);
        squares += steps * steps;
      }
      snugfit_scale factor = snugfit_inverse_root(squares);
      factor.shift += 7 - p->early_bits;
      for (int32_t i = 0; i < depth; ++i) {
        const int32_t steps = snugfit_load_steps(p->from, from, i) * (1 << p->early_bits);
        snugfit_store_steps(p->to, to, i, snugfit_times(steps, factor));
      }
    }
  }
}
