/* A fully connected layer for the DSP extension that widens its inputs once, in `patches`. */
#include "weighted/dsp_pointwise.h"

typedef snugfit_dsp_pointwise snugfit_pointwise_int8_dsp_widened_params;

/* Four inputs: 19 cycles for 16 products. */
SNUGFIT_INLINED void snugfit_dsp_widened_word(int32_t word, snugfit_dsp_word *patch,
                                              snugfit_dsp_word *weights, uint32_t sums[4]) {
  const uint32_t even = patch[2 * word], w0 = weights[4 * word], w1 = weights[4 * word + 1];
  const uint32_t odd = patch[2 * word + 1], w2 = weights[4 * word + 2], w3 = weights[4 * word + 3];
  snugfit_add_fused_pairs(even, w0, w1, sums);
  snugfit_add_fused_pairs(odd, w2, w3, sums);
}

SNUGFIT_OUTLINED snugfit_dsp_word *snugfit_dsp_fused_widened(const snugfit_dsp_pointwise *p,
                                                             const int8_t *values,
                                                             snugfit_dsp_word *filters,
                                                             int8_t *results, uint32_t *patches) {
  const int32_t depth = p->depth, shortcut = p->finish.shortcut;
  const uint32_t multiplier = (uint32_t)p->multiplier, shift = (uint32_t)p->shift;
  const int8_t *const results_end = results + p->fused;
  uint32_t *end = patches;
  if (depth & 3) {
    const uint32_t head = snugfit_dsp_head(values, depth);
    *end++ = snugfit_even_bytes(head);
    *end++ = snugfit_odd_bytes(head);
  }
  for (int32_t at = depth & 3; at < depth; at += 4) {
    const uint32_t word = snugfit_four_inputs(values + at);
    *end++ = snugfit_even_bytes(word);
    *end++ = snugfit_odd_bytes(word);
  }
  do {
    snugfit_dsp_word *patch = patches;
    const uint32_t low = filters[0], high = filters[1];
    uint32_t sums[4] = {low, low, high, high};
    for (filters += 2; (end - patch) & 14; patch += 2, filters += 4) {
      snugfit_dsp_widened_word(0, patch, filters, sums);
    }
    for (; patch != end; patch += 16, filters += 32) {
      snugfit_dsp_widened_word(0, patch, filters, sums);
      snugfit_dsp_widened_word(1, patch, filters, sums);
      snugfit_dsp_widened_word(2, patch, filters, sums);
      snugfit_dsp_widened_word(3, patch, filters, sums);
      snugfit_dsp_widened_word(4, patch, filters, sums);
      snugfit_dsp_widened_word(5, patch, filters, sums);
      snugfit_dsp_widened_word(6, patch, filters, sums);
      snugfit_dsp_widened_word(7, patch, filters, sums);
    }
    filters = snugfit_dsp_store_fused(sums, filters, multiplier, shift, shortcut, results);
    results += 4;
  } while (results != results_end);
  return filters;
}

SNUGFIT_KERNEL void snugfit_pointwise_int8_dsp_widened(
    const snugfit_pointwise_int8_dsp_widened_params *p, int32_t first, int32_t end,
    const void *input, const void *filters, void *patches, void *output) {
  snugfit_dsp_vectors(p, first, end, input, filters, patches, output, snugfit_dsp_fused_widened);
}
