/* A fully connected layer for the DSP extension, with no scratch. */
#include "weighted/dsp/pointwise.h"

typedef snugfit_dsp_pointwise snugfit_pointwise_int8_dsp_params;

/* Four inputs: 20 cycles for 16 products. */
SNUGFIT_INLINED void snugfit_dsp_fused_word(uint32_t word, snugfit_dsp_word *weights,
                                            uint32_t sums[4]) {
  const uint32_t w0 = weights[0], w1 = weights[1], w2 = weights[2], w3 = weights[3];
  const uint32_t even = snugfit_even_bytes(word), odd = snugfit_odd_bytes(word);
  snugfit_add_fused_pairs(even, w0, w1, sums);
  snugfit_add_fused_pairs(odd, w2, w3, sums);
}

/* The fused channels of one vector. Returns the next block. */
SNUGFIT_OUTLINED snugfit_dsp_word *snugfit_dsp_pointwise_fused(const snugfit_dsp_pointwise *p,
                                                               const int8_t *all_values,
                                                               snugfit_dsp_word *filters,
                                                               int8_t *results) {
  const int32_t depth = p->depth, shortcut = p->finish.shortcut;
  const uint32_t multiplier = (uint32_t)p->multiplier, shift = (uint32_t)p->shift;
  const uint32_t head = depth & 3 ? snugfit_dsp_head(all_values, depth) : 0;
  const int8_t *const end = all_values + depth, *const results_end = results + p->fused;
  do {
    const uint32_t low = filters[0], high = filters[1];
    uint32_t sums[4] = {low, low, high, high};
    filters += 2;
    if (depth & 3) {
      snugfit_dsp_fused_word(head, filters, sums);
      filters += 4;
    }
    const int8_t *values = all_values + (depth & 3);
    for (; (end - values) & 12; values += 4, filters += 4) {
      snugfit_dsp_fused_word(snugfit_four_inputs(values), filters, sums);
    }
    for (; values != end; values += 16, filters += 16) {
      snugfit_dsp_fused_word(snugfit_four_inputs(values), filters, sums);
      snugfit_dsp_fused_word(snugfit_four_inputs(values + 4), filters + 4, sums);
      snugfit_dsp_fused_word(snugfit_four_inputs(values + 8), filters + 8, sums);
      snugfit_dsp_fused_word(snugfit_four_inputs(values + 12), filters + 12, sums);
    }
    filters = snugfit_dsp_store_fused(sums, filters, multiplier, shift, shortcut, results);
    results += 4;
  } while (results != results_end);
  return filters;
}

SNUGFIT_KERNEL void snugfit_pointwise_int8_dsp(const snugfit_pointwise_int8_dsp_params *p,
                                               int32_t first, int32_t end, const void *input,
                                               const void *filters, void *output) {
  for (int32_t y = first; y < end; ++y) {
    const int8_t *values = snugfit_read_row(input, p->input, y);
    int8_t *const row = snugfit_write_row(output, p->output, y);
    for (int32_t at = 0; at < p->output.bytes; at += p->channels, values += p->depth) {
      snugfit_dsp_word *const unfused =
          p->fused ? snugfit_dsp_pointwise_fused(p, values, filters, row + at) : filters;
      if (p->fused < p->channels) {
        snugfit_dsp_pointwise_unfused(p, values, unfused, row + at + p->fused);
      }
    }
    if (p->finish.clamped) snugfit_dsp_clamp(&p->finish.range, row, p->output.bytes);
  }
}
