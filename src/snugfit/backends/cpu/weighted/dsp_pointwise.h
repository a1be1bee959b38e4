/* What the DSP extension's fully connected kernels share. They take one vector of inputs and four
 * output channels at a time.
 *
 * The inputs that fill no whole word come first, in a word of their own. `filters` holds, for each
 * block of up to four channels: 4 biases, [word][channel] weights, and the scales. The first
 * `fused` channels are in fused pairs instead: the first channels' 2 biases, [word][even, odd
 * inputs][pair] weights, the second channels' 2 biases, and the scales. If the layer has one scale
 * for all channels, those blocks leave it out.
 */
#ifndef SNUGFIT_DSP_POINTWISE_H
#define SNUGFIT_DSP_POINTWISE_H

#include "weighted/dsp_finish.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth, channels;
  int32_t fused;             /* a multiple of 4, and 0 without the shortcut */
  int32_t multiplier, shift; /* of all channels, unless the multiplier is 0 */
  snugfit_dsp_finish finish;
} snugfit_dsp_pointwise;

/* The word that holds the first depth % 4 inputs. */
SNUGFIT_INLINED uint32_t snugfit_dsp_head(const int8_t *values, int32_t depth) {
  uint32_t head = 0;
  for (int32_t byte = depth & 3; byte > 0; --byte) head = head << 8 | (uint8_t)values[byte - 1];
  return head;
}

/* The end of a fused block, whose weights end at `filters`. Returns the next block. */
SNUGFIT_INLINED snugfit_dsp_word *snugfit_dsp_store_fused(uint32_t sums[4],
                                                          snugfit_dsp_word *filters,
                                                          uint32_t multiplier, uint32_t shift,
                                                          int32_t shortcut, int8_t *results) {
  snugfit_unfuse(sums, filters);
  if (!multiplier) {
    snugfit_dsp_store_four(0, sums, (snugfit_dsp_scales *)(filters + 2), shortcut, results, 1);
    return filters + 2 + SNUGFIT_DSP_SCALES_WORDS;
  }
  results[0] = snugfit_dsp_shortcut(0, sums[0], multiplier, shift, shortcut);
  results[1] = snugfit_dsp_shortcut(0, sums[1], multiplier, shift, shortcut);
  results[2] = snugfit_dsp_shortcut(0, sums[2], multiplier, shift, shortcut);
  results[3] = snugfit_dsp_shortcut(0, sums[3], multiplier, shift, shortcut);
  return filters + 2;
}

/* Four inputs against a word of each channel's weights: 24 cycles for 16 products. */
SNUGFIT_INLINED void snugfit_dsp_unfused_word(uint32_t word, snugfit_dsp_word *weights,
                                              uint32_t sums[4]) {
  const uint32_t w0 = weights[0], w1 = weights[1], w2 = weights[2], w3 = weights[3];
  const uint32_t even = snugfit_even_bytes(word), odd = snugfit_odd_bytes(word);
  sums[0] = snugfit_add_word(sums[0], even, odd, w0);
  sums[1] = snugfit_add_word(sums[1], even, odd, w1);
  sums[2] = snugfit_add_word(sums[2], even, odd, w2);
  sums[3] = snugfit_add_word(sums[3], even, odd, w3);
}

/* The channels that are not fused. A short block sums what follows it in its spare lanes. */
SNUGFIT_OUTLINED void snugfit_dsp_pointwise_unfused(const snugfit_dsp_pointwise *p,
                                                    const int8_t *all_values,
                                                    snugfit_dsp_word *filters, int8_t *results) {
  const int32_t depth = p->depth, shortcut = p->finish.shortcut;
  const uint32_t head = snugfit_dsp_head(all_values, depth);
  const int8_t *const end = all_values + depth;
  for (int32_t left = p->channels - p->fused; left > 0; left -= 4) {
    const int32_t lanes = left < 4 ? left : 4;
    uint32_t sums[4] = {filters[0], filters[1], filters[2], filters[3]};
    filters += 4;
    if (depth & 3) {
      snugfit_dsp_unfused_word(head, filters, sums);
      filters += lanes;
    }
    const int8_t *values = all_values + (depth & 3);
    for (int32_t turns = lanes == 4 ? depth >> 3 : 0; turns; --turns, values += 8, filters += 8) {
      snugfit_dsp_unfused_word(snugfit_four_inputs(values), filters, sums);
      snugfit_dsp_unfused_word(snugfit_four_inputs(values + 4), filters + 4, sums);
    }
    for (; values != end; values += 4, filters += lanes) {
      snugfit_dsp_unfused_word(snugfit_four_inputs(values), filters, sums);
    }
    snugfit_dsp_store(&p->finish, shortcut, sums, lanes, (snugfit_dsp_scales *)filters, results, 1);
    filters += SNUGFIT_DSP_SCALES_WORDS;
    results += lanes;
  }
}

/* Computes the fused channels of one vector, and returns the next block. */
typedef snugfit_dsp_word *snugfit_dsp_fused_vector(const snugfit_dsp_pointwise *p,
                                                   const int8_t *values, snugfit_dsp_word *filters,
                                                   int8_t *results, uint32_t *scratch);

SNUGFIT_INLINED void snugfit_dsp_vectors(const snugfit_dsp_pointwise *p, int32_t first, int32_t end,
                                         const void *input, const uint32_t *filters,
                                         uint32_t *scratch, void *output,
                                         snugfit_dsp_fused_vector *fused) {
  for (int32_t y = first; y < end; ++y) {
    const int8_t *values = snugfit_read_row(input, p->input, y);
    int8_t *const row = snugfit_write_row(output, p->output, y);
    for (int32_t at = 0; at < p->output.bytes; at += p->channels, values += p->depth) {
      snugfit_dsp_word *const rest =
          p->fused ? fused(p, values, filters, row + at, scratch) : filters;
      if (p->fused < p->channels) {
        snugfit_dsp_pointwise_unfused(p, values, rest, row + at + p->fused);
      }
    }
    if (p->finish.clamped) snugfit_dsp_clamp(&p->finish.range, row, p->output.bytes);
  }
}

#endif
