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

#include "weighted/dsp/finish.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth, channels;
  int32_t fused;             /* a multiple of 4, and 0 without the shortcut */
  int32_t multiplier, shift; /* of all channels, unless the multiplier is 0 */
  snugfit_dsp_finish finish;
} snugfit_dsp_pointwise;

/* The word that holds the first depth % 4 inputs. */
SNUGFIT_OUTLINED uint32_t snugfit_dsp_head(const int8_t *values, int32_t depth) {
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
  snugfit_dsp_store_two(0, sums[0], sums[1], multiplier, multiplier, shift, shift, shortcut,
                        results, results + 1);
  snugfit_dsp_store_two(0, sums[2], sums[3], multiplier, multiplier, shift, shift, shortcut,
                        results + 2, results + 3);
  return filters + 2;
}

/* Four inputs against a word of each channel's weights: 24 cycles for 16 products. */
SNUGFIT_INLINED void snugfit_dsp_unfused_word(int is_unsigned, uint32_t word,
                                              snugfit_dsp_word *weights, uint32_t sums[4]) {
  const uint32_t w0 = weights[0], w1 = weights[1], w2 = weights[2], w3 = weights[3];
  const uint32_t even = snugfit_even_inputs(is_unsigned, word);
  const uint32_t odd = snugfit_odd_inputs(is_unsigned, word);
  sums[0] = snugfit_add_word(sums[0], even, odd, w0);
  sums[1] = snugfit_add_word(sums[1], even, odd, w1);
  sums[2] = snugfit_add_word(sums[2], even, odd, w2);
  sums[3] = snugfit_add_word(sums[3], even, odd, w3);
}

/* Returns the end of the block's weights. A short block sums what follows it in its spare lanes. */
SNUGFIT_INLINED snugfit_dsp_word *snugfit_dsp_unfused_block(int is_unsigned, int32_t lanes,
                                                            const int8_t *values, int32_t depth,
                                                            uint32_t head,
                                                            snugfit_dsp_word *filters,
                                                            uint32_t sums[4]) {
  const int8_t *const end = values + depth;
  sums[0] = filters[0], sums[1] = filters[1], sums[2] = filters[2], sums[3] = filters[3];
  filters += 4;
  if (depth & 3) {
    snugfit_dsp_unfused_word(is_unsigned, head, filters, sums);
    values += depth & 3, filters += lanes;
  }
  if (depth & 4) {
    snugfit_dsp_unfused_word(is_unsigned, snugfit_four_inputs(values), filters, sums);
    values += 4, filters += lanes;
  }
  for (int32_t turns = lanes == 4 ? depth >> 4 : 0; turns; --turns, values += 16, filters += 16) {
    snugfit_dsp_unfused_word(is_unsigned, snugfit_four_inputs(values), filters, sums);
    snugfit_dsp_unfused_word(is_unsigned, snugfit_four_inputs(values + 4), filters + 4, sums);
    snugfit_dsp_unfused_word(is_unsigned, snugfit_four_inputs(values + 8), filters + 8, sums);
    snugfit_dsp_unfused_word(is_unsigned, snugfit_four_inputs(values + 12), filters + 12, sums);
  }
  for (; values != end; values += 8, filters += 2 * lanes) {
    snugfit_dsp_unfused_word(is_unsigned, snugfit_four_inputs(values), filters, sums);
    snugfit_dsp_unfused_word(is_unsigned, snugfit_four_inputs(values + 4), filters + lanes, sums);
  }
  return filters;
}

/* The channels that are not fused. */
SNUGFIT_OUTLINED void snugfit_dsp_pointwise_unfused(const snugfit_dsp_pointwise *p,
                                                    const int8_t *values, snugfit_dsp_word *filters,
                                                    int8_t *results) {
  const int32_t depth = p->depth, shortcut = p->finish.shortcut, count = p->channels - p->fused;
  const uint32_t head = depth & 3 ? snugfit_dsp_head(values, depth) : 0;
  uint32_t sums[4];
  for (const int8_t *const end = results + (count & ~3); results != end; results += 4) {
    filters = snugfit_dsp_unfused_block(0, 4, values, depth, head, filters, sums);
    snugfit_dsp_store(&p->finish, shortcut, sums, 4, (snugfit_dsp_scales *)filters, results, 1);
    filters += SNUGFIT_DSP_SCALES_WORDS;
  }
  if (count & 3) {
    filters = snugfit_dsp_unfused_block(0, count & 3, values, depth, head, filters, sums);
    snugfit_dsp_store(&p->finish, shortcut, sums, count & 3, (snugfit_dsp_scales *)filters, results,
                      1);
  }
}

#endif
