/* A depthwise int8 convolution for Helium, on blocks of sixteen channels and then of eight.
 *
 * `filters` holds, for each block: [tap][channel] weights, then for each eight channels the
 * snugfit_helium_scales of the even ones and of the odd ones. The last block ends with the last
 * channel, so it may repeat some of the block before.
 */
#include "helium.h"
#include "tap_table.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_tap_shape shape;
  int32_t taps, channels;
  snugfit_helium_finish finish;
} snugfit_depthwise_int8_helium_params;

SNUGFIT_INLINED void snugfit_helium_add_tap(const int8_t *values, const int8_t *weights,
                                            snugfit_words sums[2]) {
  snugfit_words products[2];
  snugfit_multiply_lanes(values, weights, products);
  sums[0] = snugfit_add_words(sums[0], products[0]);
  sums[1] = snugfit_add_words(sums[1], products[1]);
}

SNUGFIT_INLINED const int8_t *snugfit_helium_store_eight(const snugfit_words sums[2],
                                                         const int8_t *scales,
                                                         snugfit_helium_finish finish,
                                                         int8_t *results) {
  const size_t size = sizeof(snugfit_helium_scales);
  snugfit_store_interleaved(results, snugfit_rescale_words(sums[0], scales, finish),
                            snugfit_rescale_words(sums[1], scales + size, finish));
  return scales + 2 * size;
}

/* 6 instructions for 8 products. Vector registers: 4 of sums, inputs, weights, 2 of products. */
SNUGFIT_INLINED const int8_t *snugfit_helium_depthwise_block(
    int32_t lanes, const int8_t *const *taps, int32_t count, int32_t offset, const int8_t *filters,
    snugfit_helium_finish finish, int8_t *results) {
  snugfit_words low[2], high[2];
  const int8_t *values = *taps + offset;
  snugfit_multiply_lanes(values, filters, low);
  if (lanes == 16) snugfit_multiply_lanes(values + 8, filters + 8, high);
  filters += lanes;
  for (int32_t left = count - 1; left > 0; --left, filters += lanes) {
    values = *++taps + offset;
    snugfit_helium_add_tap(values, filters, low);
    if (lanes == 16) snugfit_helium_add_tap(values + 8, filters + 8, high);
  }
  filters = snugfit_helium_store_eight(low, filters, finish, results);
  return lanes == 16 ? snugfit_helium_store_eight(high, filters, finish, results + 8) : filters;
}

/* `pixels` outputs from one table. */
SNUGFIT_OUTLINED void snugfit_helium_depthwise(const snugfit_depthwise_int8_helium_params *p,
                                               const int8_t *const *taps, int32_t pixels,
                                               const int8_t *all_filters, int8_t *results) {
  const snugfit_helium_finish finish = p->finish;
  const int32_t channels = p->channels, count = p->taps;
  for (int32_t start = 0; pixels > 0; --pixels, start += p->shape.runs.stride) {
    const int8_t *filters = all_filters;
    int32_t done = 0;
    for (; done + 16 <= channels; done += 16) {
      filters = snugfit_helium_depthwise_block(16, taps, count, start + done, filters, finish,
                                               results + done);
    }
    for (; done < channels; done += 8) {
      if (done > channels - 8) done = channels - 8;
      filters = snugfit_helium_depthwise_block(8, taps, count, start + done, filters, finish,
                                               results + done);
    }
    results += channels;
  }
}

SNUGFIT_KERNEL void snugfit_depthwise_int8_helium(const snugfit_depthwise_int8_helium_params *p,
                                                  int32_t first, int32_t end, const void *input,
                                                  const void *filters, const void *padding,
                                                  void *output) {
  const int8_t *taps[SNUGFIT_MAX_TAPS];
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines lines = snugfit_lines_of(&p->shape.vertical, p->input, y);
    int8_t *const row = (int8_t *)output + snugfit_row(p->output, y);
    for (int32_t x = 0, pixels; x * p->channels < p->output.bytes; x += pixels) {
      pixels = snugfit_point_taps(&p->shape, p->input, lines, x, input, padding, taps);
      snugfit_helium_depthwise(p, taps, pixels, filters, row + x * p->channels);
    }
  }
}
