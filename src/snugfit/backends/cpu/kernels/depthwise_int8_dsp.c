/* A depthwise int8 convolution for the DSP extension, on four channels and two taps at a time.
 *
 * `filters` holds, for each block of four channels: 4 biases, the weights, 4 scales. An odd filter
 * begins with one tap's word of four channels. A pair of taps is [channels 0-1, 2-3][tap][channel].
 * The last block ends with the last channel, so it may repeat some of the block before.
 */
#include "dsp.h"
#include "tap_table.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_tap_shape shape;
  int32_t taps, channels;
  snugfit_dsp_finish finish;
} snugfit_depthwise_int8_dsp_params;

SNUGFIT_INLINED void snugfit_dsp_one_tap(uint32_t values, uint32_t weights, uint32_t sums[4]) {
  uint32_t value = snugfit_even_bytes(values), weight = snugfit_even_bytes(weights);
  sums[0] = snugfit_add_low_product(sums[0], value, weight);
  sums[2] = snugfit_add_high_product(sums[2], value, weight);
  value = snugfit_odd_bytes(values), weight = snugfit_odd_bytes(weights);
  sums[1] = snugfit_add_low_product(sums[1], value, weight);
  sums[3] = snugfit_add_high_product(sums[3], value, weight);
}

/* Two channels of two taps, in the words' bytes as [tap][channel]. */
SNUGFIT_INLINED void snugfit_dsp_two_taps(uint32_t values, uint32_t weights, uint32_t sums[2]) {
  sums[0] = snugfit_add_products(sums[0], snugfit_even_bytes(values), snugfit_even_bytes(weights));
  sums[1] = snugfit_add_products(sums[1], snugfit_odd_bytes(values), snugfit_odd_bytes(weights));
}

/* 18 instructions for 8 products. Registers: 4 sums, 2 of inputs, 2 of weights, 2 widened, the
 * table, the offset and the weights' pointer. */
SNUGFIT_INLINED void snugfit_dsp_tap_pair(const int8_t *const *taps, int32_t offset,
                                          const uint32_t **filters, uint32_t sums[4]) {
  const int8_t *const first = taps[0], *const second = taps[1];
  const uint32_t a = snugfit_load_word(first + offset), b = snugfit_load_word(second + offset);
  const uint32_t low = snugfit_low_halves(a, b), high = snugfit_high_halves(a, b);
  const snugfit_two_words weights = snugfit_take_two(filters);
  snugfit_dsp_two_taps(low, weights.first, sums);
  snugfit_dsp_two_taps(high, weights.second, sums + 2);
}

/* `pixels` outputs from one table of `count` taps. */
SNUGFIT_INLINED void snugfit_dsp_depthwise(const snugfit_depthwise_int8_dsp_params *p,
                                           int32_t count, const int8_t *const *taps, int32_t pixels,
                                           const uint32_t *all_filters, int8_t *results) {
  const int32_t last_block = p->channels - 4;
  for (int32_t start = 0;; start += p->shape.runs.stride, results += p->channels) {
    const uint32_t *filters = all_filters;
    for (int32_t channel = 0;; channel = channel + 4 < last_block ? channel + 4 : last_block) {
      const int32_t offset = start + channel;
      const snugfit_two_words low = snugfit_take_two(&filters), high = snugfit_take_two(&filters);
      uint32_t sums[4] = {low.first, low.second, high.first, high.second};
      const int8_t *const *tap = taps;
      if (count & 1) snugfit_dsp_one_tap(snugfit_load_word(*tap++ + offset), *filters++, sums);
      if (count == 9) {
        snugfit_dsp_tap_pair(tap, offset, &filters, sums);
        snugfit_dsp_tap_pair(tap + 2, offset, &filters, sums);
        snugfit_dsp_tap_pair(tap + 4, offset, &filters, sums);
        snugfit_dsp_tap_pair(tap + 6, offset, &filters, sums);
      } else {
        for (; tap != taps + count; tap += 2) snugfit_dsp_tap_pair(tap, offset, &filters, sums);
      }
      snugfit_dsp_store(&p->finish, sums, 4, &filters, results + channel);
      if (channel == last_block) break;
    }
    if (--pixels == 0) break;
  }
}

SNUGFIT_OUTLINED void snugfit_dsp_depthwise_nine(const snugfit_depthwise_int8_dsp_params *p,
                                                 const int8_t *const *taps, int32_t pixels,
                                                 const uint32_t *filters, int8_t *results) {
  snugfit_dsp_depthwise(p, 9, taps, pixels, filters, results);
}

SNUGFIT_OUTLINED void snugfit_dsp_depthwise_any(const snugfit_depthwise_int8_dsp_params *p,
                                                const int8_t *const *taps, int32_t pixels,
                                                const uint32_t *filters, int8_t *results) {
  snugfit_dsp_depthwise(p, p->taps, taps, pixels, filters, results);
}

SNUGFIT_KERNEL void snugfit_depthwise_int8_dsp(const snugfit_depthwise_int8_dsp_params *p,
                                               int32_t first, int32_t end, const void *input,
                                               const void *filters, const void *padding,
                                               void *output) {
  const int8_t *taps[SNUGFIT_MAX_TAPS];
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines lines = snugfit_lines_of(&p->shape.vertical, p->input, y);
    int8_t *const row = (int8_t *)output + snugfit_row(p->output, y);
    for (int32_t x = 0, pixels; x * p->channels < p->output.bytes; x += pixels) {
      pixels = snugfit_point_taps(&p->shape, p->input, lines, x, input, padding, taps);
      if (p->taps == 9) {
        snugfit_dsp_depthwise_nine(p, taps, pixels, filters, row + x * p->channels);
      } else {
        snugfit_dsp_depthwise_any(p, taps, pixels, filters, row + x * p->channels);
      }
    }
  }
}
