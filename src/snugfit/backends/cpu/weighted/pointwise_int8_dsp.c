/* A fully connected layer for the DSP extension, four output channels at a time, with no scratch.
 *
 * `filters` holds, for each block of up to four channels: 4 biases, [word][channel] weights, and
 * the scales. The inputs that fill no whole word come first, in a word of their own. If `fused`,
 * a full block holds two channel pairs instead: the first channels' biases, [word][pair][even, odd
 * inputs] weights, the second channels' biases, and the scales.
 */
#include "weighted/dsp.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth, channels;
  int32_t fused;
  snugfit_dsp_finish finish;
} snugfit_pointwise_int8_dsp_params;

/* Four inputs, against two words of weights. */
SNUGFIT_INLINED void snugfit_dsp_two_channels(int fused, uint32_t even, uint32_t odd,
                                              snugfit_two_words weights, uint32_t sums[2]) {
  if (fused) {
    sums[1] = snugfit_add_products(sums[1], even, weights.first);
    sums[0] = snugfit_add_products(sums[0], even, snugfit_even_bytes(weights.first));
    sums[1] = snugfit_add_products(sums[1], odd, weights.second);
    sums[0] = snugfit_add_products(sums[0], odd, snugfit_even_bytes(weights.second));
  } else {
    sums[0] = snugfit_add_word(sums[0], even, odd, weights.first);
    sums[1] = snugfit_add_word(sums[1], even, odd, weights.second);
  }
}

/* 17 instructions for 16 products, or 21 unless fused. Registers: 4 sums, 2 of inputs, 2 of
 * weights, 1 of widened weights, 2 pointers and the loop's end. A short block sums what follows it
 * in its spare lanes. */
SNUGFIT_INLINED void snugfit_dsp_pointwise_step(int fused, int32_t lanes, uint32_t word,
                                                const uint32_t **filters, uint32_t sums[4]) {
  const uint32_t even = snugfit_even_bytes(word), odd = snugfit_odd_bytes(word);
  snugfit_dsp_two_channels(fused, even, odd, snugfit_take_two(filters), sums);
  snugfit_dsp_two_channels(fused, even, odd, snugfit_take_two(filters), sums + 2);
  *filters -= 4 - lanes;
}

SNUGFIT_INLINED const uint32_t *snugfit_dsp_pointwise_block(
    int fused, int32_t lanes, const snugfit_pointwise_int8_dsp_params *p, uint32_t head,
    const int8_t *values, const uint32_t *filters, int8_t *results) {
  const snugfit_two_words low = snugfit_take_two(&filters);
  uint32_t sums[4] = {low.first, low.first, low.second, low.second};
  if (!fused) {
    const snugfit_two_words high = snugfit_take_two(&filters);
    sums[1] = low.second, sums[2] = high.first, sums[3] = high.second;
  }
  const int32_t depth = p->depth;
  const int8_t *const end = values + depth;
  if (depth & 3) {
    snugfit_dsp_pointwise_step(fused, lanes, head, &filters, sums);
    values += depth & 3;
  }
  if (lanes == 4) {
    for (int32_t left = depth >> 4; left > 0; --left, values += 16) {
      snugfit_dsp_pointwise_step(fused, 4, snugfit_load_word(values), &filters, sums);
      snugfit_dsp_pointwise_step(fused, 4, snugfit_load_word(values + 4), &filters, sums);
      snugfit_dsp_pointwise_step(fused, 4, snugfit_load_word(values + 8), &filters, sums);
      snugfit_dsp_pointwise_step(fused, 4, snugfit_load_word(values + 12), &filters, sums);
    }
  }
  for (; values != end; values += 4) {
    snugfit_dsp_pointwise_step(fused, lanes, snugfit_load_word(values), &filters, sums);
  }
  if (fused) {
    const snugfit_two_words biases = snugfit_take_two(&filters);
    sums[1] = snugfit_unfuse_sum(sums[0], sums[1], biases.first);
    sums[3] = snugfit_unfuse_sum(sums[2], sums[3], biases.second);
  }
  snugfit_dsp_store(0, &p->finish, sums, lanes, &filters, results, 1);
  return filters;
}

SNUGFIT_OUTLINED void snugfit_dsp_pointwise(const snugfit_pointwise_int8_dsp_params *p,
                                            const int8_t *values, const uint32_t *filters,
                                            int8_t *results) {
  uint32_t head = 0;
  for (int32_t byte = p->depth & 3; byte > 0; --byte) head = head << 8 | (uint8_t)values[byte - 1];
  const int8_t *const end = results + (p->channels & ~3);
  if (p->fused) {
    for (; results != end; results += 4) {
      filters = snugfit_dsp_pointwise_block(1, 4, p, head, values, filters, results);
    }
  }
  for (; results != end; results += 4) {
    filters = snugfit_dsp_pointwise_block(0, 4, p, head, values, filters, results);
  }
  const int32_t lanes = p->channels & 3;
  if (lanes) snugfit_dsp_pointwise_block(0, lanes, p, head, values, filters, results);
}

SNUGFIT_KERNEL void snugfit_pointwise_int8_dsp(const snugfit_pointwise_int8_dsp_params *p,
                                               int32_t first, int32_t end, const void *input,
                                               const void *filters, void *output) {
  for (int32_t y = first; y < end; ++y) {
    const int8_t *values = (const int8_t *)input + snugfit_row(p->input, y);
    int8_t *results = (int8_t *)output + snugfit_row(p->output, y);
    for (int32_t left = p->output.bytes; left > 0; left -= p->channels) {
      snugfit_dsp_pointwise(p, values, filters, results);
      values += p->depth;
      results += p->channels;
    }
  }
}
