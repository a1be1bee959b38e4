/* A depthwise int8 convolution for Helium, on blocks of sixteen channels and then of eight.
 *
 * `filters` holds, for each block: [tap][channel] weights, then for each eight channels the
 * snugfit_scales of the even ones and of the odd ones. The last block ends with the last
 * channel, so it may repeat some of the block before.
 */
#include "weighted/helium.h"
#include "weighted/tap_table.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_tap_shape shape;
  int32_t taps, channels;
  snugfit_helium_finish finish;
} snugfit_depthwise_int8_helium_params;

SNUGFIT_INLINED void snugfit_helium_add_tap(const int8_t **values, const int8_t **filters,
                                            snugfit_words sums[2]) {
  snugfit_words products[2];
  snugfit_take_products(values, filters, products);
  sums[0] = snugfit_add_words(sums[0], products[0]);
  sums[1] = snugfit_add_words(sums[1], products[1]);
}

SNUGFIT_INLINED void snugfit_helium_finish_eight(const snugfit_words sums[2], int shortcut,
                                                 const snugfit_range *range, const int8_t **filters,
                                                 int8_t **results) {
  const snugfit_words even = snugfit_scale_words(sums[0], snugfit_take_scales(filters), shortcut);
  const snugfit_words odd = snugfit_scale_words(sums[1], snugfit_take_scales(filters), shortcut);
  snugfit_put_eight(results, even, odd, shortcut, range);
}

/* 6 instructions for 8 products. Vector registers: 4 of sums, inputs, weights, 2 of products. */
SNUGFIT_INLINED void snugfit_helium_depthwise_block(int32_t lanes, int shortcut,
                                                    const snugfit_range *range,
                                                    const int8_t *const *taps, int32_t more_taps,
                                                    int32_t offset, const int8_t **filters,
                                                    int8_t **results) {
  snugfit_words low[2], high[2];
  const int8_t *values = *taps + offset;
  snugfit_take_products(&values, filters, low);
  if (lanes == 16) snugfit_take_products(&values, filters, high);
  do {
    values = *++taps + offset;
    snugfit_helium_add_tap(&values, filters, low);
    if (lanes == 16) snugfit_helium_add_tap(&values, filters, high);
  } while (--more_taps);
  snugfit_helium_finish_eight(low, shortcut, range, filters, results);
  if (lanes == 16) snugfit_helium_finish_eight(high, shortcut, range, filters, results);
}

/* `pixels` outputs from one table. */
SNUGFIT_INLINED void snugfit_helium_depthwise(int shortcut,
                                              const snugfit_depthwise_int8_helium_params *p,
                                              const int8_t *const *taps, int32_t pixels,
                                              const int8_t *all_filters, int8_t *results) {
  const snugfit_range range = p->finish.range;
  const int32_t more_taps = p->taps - 1;
  for (int32_t start = 0; pixels > 0; --pixels, start += p->shape.runs.stride) {
    const int8_t *filters = all_filters;
    int32_t offset = start, left = p->channels;
    for (; left >= 16; left -= 16, offset += 16) {
      snugfit_helium_depthwise_block(16, shortcut, &range, taps, more_taps, offset, &filters,
                                     &results);
    }
    for (; left > 0; left -= 8, offset += 8) {
      if (left < 8) {
        offset -= 8 - left;
        results -= 8 - left;
      }
      snugfit_helium_depthwise_block(8, shortcut, &range, taps, more_taps, offset, &filters,
                                     &results);
    }
  }
}

SNUGFIT_OUTLINED void snugfit_helium_depthwise_any(const snugfit_depthwise_int8_helium_params *p,
                                                   const int8_t *const *taps, int32_t pixels,
                                                   const int8_t *filters, int8_t *results) {
  if (p->finish.shortcut) {
    snugfit_helium_depthwise(1, p, taps, pixels, filters, results);
  } else {
    snugfit_helium_depthwise(0, p, taps, pixels, filters, results);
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
      snugfit_helium_depthwise_any(p, taps, pixels, filters, row + x * p->channels);
    }
  }
}
