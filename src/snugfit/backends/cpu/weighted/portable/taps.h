/* A depthwise convolution of bytes in portable C, from a table of taps, four channels at a time.
 *
 * A depth multiplier makes several passes over the input channels, whose results interleave.
 * `filters` holds, for each pass and block of four channels: 4 biases, [tap][channel] weights, 4
 * scales. The last block ends with the last channel, so it may repeat some of the block before.
 */
#ifndef SNUGFIT_PORTABLE_TAPS_H
#define SNUGFIT_PORTABLE_TAPS_H

#include "weighted/asymmetric.h"
#include "weighted/tap_table.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_tap_shape shape;
  int32_t taps, channels; /* of the input */
  int32_t pitch;          /* from one pixel's results to the next one's */
  int32_t passes, pass_bytes;
  int32_t is_unsigned;
  snugfit_range range;
} snugfit_portable_taps;

typedef void snugfit_pass_kernel(const snugfit_portable_taps *p, const int8_t *const *taps,
                                 int32_t start, const int8_t *filters, int8_t *pixel);

SNUGFIT_INLINED int32_t snugfit_tap_weight(snugfit_variant variant, const int8_t *weights,
                                           int32_t lane) {
  return variant == SNUGFIT_SYMMETRIC ? weights[lane]
                                      : ((const int16_t *)(const void *)weights)[lane];
}

/* One pass of the pixel that lies `start` bytes past the table's. 16 instructions for 4 products.
 * Registers: 4 sums, an input, a weight, 2 pointers, the offset, the table and its end. */
SNUGFIT_INLINED void snugfit_depthwise_pass(snugfit_variant variant, const snugfit_portable_taps *p,
                                            const int8_t *const *taps, int32_t start,
                                            const int8_t *filters, int8_t *pixel) {
  const int8_t *const *const taps_end = taps + p->taps;
  const int32_t last_block = p->channels - 4, step = p->passes;
  for (int32_t channel = 0;; channel = channel + 4 < last_block ? channel + 4 : last_block) {
    const uint32_t *const biases = (const uint32_t *)(const void *)filters;
    uint32_t sums[4] = {biases[0], biases[1], biases[2], biases[3]};
    filters += sizeof sums;
    const int8_t *const *tap = taps;
    do {
      const int8_t *const values = *tap + (start + channel);
      sums[0] += (uint32_t)(snugfit_byte_value(variant, values[0]) *
                            snugfit_tap_weight(variant, filters, 0));
      sums[1] += (uint32_t)(snugfit_byte_value(variant, values[1]) *
                            snugfit_tap_weight(variant, filters, 1));
      sums[2] += (uint32_t)(snugfit_byte_value(variant, values[2]) *
                            snugfit_tap_weight(variant, filters, 2));
      sums[3] += (uint32_t)(snugfit_byte_value(variant, values[3]) *
                            snugfit_tap_weight(variant, filters, 3));
      filters += variant == SNUGFIT_SYMMETRIC ? 4 : 8;
    } while (++tap != taps_end);
    const snugfit_scale *const scales = (const snugfit_scale *)(const void *)filters;
    const snugfit_range range = p->range;
    int8_t *const results = pixel + channel * step;
    results[0] = snugfit_rescaled(sums[0], scales[0], &range);
    results[step] = snugfit_rescaled(sums[1], scales[1], &range);
    results[2 * step] = snugfit_rescaled(sums[2], scales[2], &range);
    results[3 * step] = snugfit_rescaled(sums[3], scales[3], &range);
    filters += 4 * sizeof *scales;
    if (channel == last_block) break;
  }
}

SNUGFIT_INLINED void snugfit_depthwise_by_taps(snugfit_pass_kernel *one_pass, const int8_t **taps,
                                               const snugfit_portable_taps *p, int32_t first,
                                               int32_t end, const void *input, const void *filters,
                                               const void *padding, void *output) {
  const int32_t pixel = p->pitch;
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines lines = snugfit_lines_of(&p->shape.vertical, p->input, y);
    int8_t *const row = (int8_t *)output + snugfit_row(p->output, y);
    for (int32_t x = 0; x * pixel < p->output.bytes;) {
      const int32_t pixels =
          snugfit_point_taps(&p->shape, p->input, lines, x, input, padding, taps);
      for (int32_t served = 0; served < pixels; ++served, ++x) {
        for (int32_t pass = 0; pass < p->passes; ++pass) {
          one_pass(p, taps, served * p->shape.runs.stride,
                   (const int8_t *)filters + pass * p->pass_bytes, row + x * pixel + pass);
        }
      }
    }
  }
}

#endif
