/* A fully connected layer for the DSP extension, four output channels at a time, with no scratch.
 *
 * `filters` holds, for each block of up to four channels: 4 biases, [word][channel] weights, and
 * the scales. The inputs that fill no whole word come first, in a word of their own.
 */
#include "dsp.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth, channels;
  snugfit_dsp_finish finish;
} snugfit_pointwise_int8_dsp_params;

/* 21 instructions for 16 products. Registers: 4 sums, 2 of inputs, 2 of packed weights, 1 of
 * widened weights, 2 pointers and the loop's end. A short block sums what follows in spare lanes.
 */
SNUGFIT_INLINED void snugfit_dsp_pointwise_step(uint32_t word, int32_t lanes,
                                                const uint32_t **filters, uint32_t sums[4]) {
  const uint32_t even = snugfit_even_bytes(word), odd = snugfit_odd_bytes(word);
  snugfit_two_words weights = snugfit_take_two(filters);
  sums[0] = snugfit_add_products(sums[0], even, snugfit_even_bytes(weights.first));
  sums[0] = snugfit_add_products(sums[0], odd, snugfit_odd_bytes(weights.first));
  sums[1] = snugfit_add_products(sums[1], even, snugfit_even_bytes(weights.second));
  sums[1] = snugfit_add_products(sums[1], odd, snugfit_odd_bytes(weights.second));
  weights = snugfit_take_two(filters);
  sums[2] = snugfit_add_products(sums[2], even, snugfit_even_bytes(weights.first));
  sums[2] = snugfit_add_products(sums[2], odd, snugfit_odd_bytes(weights.first));
  sums[3] = snugfit_add_products(sums[3], even, snugfit_even_bytes(weights.second));
  sums[3] = snugfit_add_products(sums[3], odd, snugfit_odd_bytes(weights.second));
  *filters -= 4 - lanes;
}

SNUGFIT_INLINED const uint32_t *snugfit_dsp_pointwise_block(
    const snugfit_pointwise_int8_dsp_params *p, int32_t lanes, uint32_t head, const int8_t *values,
    const uint32_t *filters, int8_t *results) {
  const snugfit_two_words low = snugfit_take_two(&filters), high = snugfit_take_two(&filters);
  uint32_t sums[4] = {low.first, low.second, high.first, high.second};
  const int32_t depth = p->depth;
  const int8_t *const end = values + depth;
  if (depth & 3) {
    snugfit_dsp_pointwise_step(head, lanes, &filters, sums);
    values += depth & 3;
  }
  if (lanes == 4) {
    for (int32_t left = depth >> 4; left > 0; --left, values += 16) {
      snugfit_dsp_pointwise_step(snugfit_load_word(values), 4, &filters, sums);
      snugfit_dsp_pointwise_step(snugfit_load_word(values + 4), 4, &filters, sums);
      snugfit_dsp_pointwise_step(snugfit_load_word(values + 8), 4, &filters, sums);
      snugfit_dsp_pointwise_step(snugfit_load_word(values + 12), 4, &filters, sums);
    }
  }
  for (; values != end; values += 4) {
    snugfit_dsp_pointwise_step(snugfit_load_word(values), lanes, &filters, sums);
  }
  snugfit_dsp_store(&p->finish, sums, lanes, &filters, results);
  return filters;
}

SNUGFIT_OUTLINED void snugfit_dsp_pointwise(const snugfit_pointwise_int8_dsp_params *p,
                                            const int8_t *values, const uint32_t *filters,
                                            int8_t *results) {
  uint32_t head = 0;
  for (int32_t byte = p->depth & 3; byte > 0; --byte) head = head << 8 | (uint8_t)values[byte - 1];
  for (const int8_t *const end = results + (p->channels & ~3); results != end; results += 4) {
    filters = snugfit_dsp_pointwise_block(p, 4, head, values, filters, results);
  }
  const int32_t lanes = p->channels & 3;
  if (lanes) snugfit_dsp_pointwise_block(p, lanes, head, values, filters, results);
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
