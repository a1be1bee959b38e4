/* A depthwise int8 convolution for the DSP extension, on four channels and two taps at a time.
 *
 * `filters` holds a record for each block of four input channels and each of their `passes`, which
 * is the depth multiplier: the first output channel, 4 biases, int16 weights, and the scales. An
 * odd filter begins with one tap, as channels 0, 2, 1, 3. A pair of taps is [channel][tap]. The
 * last block ends with the last channel, so it may repeat some of the block before.
 *
 * A block does all the pixels that share a table of taps, while its record is in any cache.
 */
#include "weighted/dsp_finish.h"
#include "weighted/tap_table.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_tap_shape shape;
  int32_t taps, channels; /* of the input */
  int32_t passes, filters_words;
  snugfit_dsp_finish finish;
} snugfit_depthwise_int8_dsp_params;

typedef const int8_t *const SNUGFIT_IN_ORDER snugfit_dsp_tap;

SNUGFIT_INLINED void snugfit_dsp_one_tap(snugfit_dsp_tap *tap, int32_t offset,
                                         snugfit_dsp_word *weights, uint32_t sums[4]) {
  const int8_t *const pixel = tap[0];
  const uint32_t w0 = weights[0], values = snugfit_four_inputs(pixel + offset), w1 = weights[1];
  const uint32_t even = snugfit_even_bytes(values), odd = snugfit_odd_bytes(values);
  sums[0] = snugfit_add_low_product(sums[0], even, w0);
  sums[2] = snugfit_add_high_product(sums[2], even, w0);
  sums[1] = snugfit_add_low_product(sums[1], odd, w1);
  sums[3] = snugfit_add_high_product(sums[3], odd, w1);
}

/* Two channels of two taps, in the word's bytes as [tap][channel]. */
SNUGFIT_INLINED void snugfit_dsp_two_channels(uint32_t values, uint32_t w0, uint32_t w1,
                                              uint32_t sums[2]) {
  const uint32_t even = snugfit_even_bytes(values), odd = snugfit_odd_bytes(values);
  sums[0] = snugfit_add_products(sums[0], even, w0);
  sums[1] = snugfit_add_products(sums[1], odd, w1);
}

/* 20 cycles for 8 products. */
SNUGFIT_INLINED void snugfit_dsp_two_taps(snugfit_dsp_tap *taps, int32_t offset,
                                          snugfit_dsp_word *weights, uint32_t sums[4]) {
  const int8_t *const first = taps[0], *const second = taps[1];
  const uint32_t a = snugfit_four_inputs(first + offset), b = snugfit_four_inputs(second + offset);
  const uint32_t w0 = weights[0], w1 = weights[1];
  const uint32_t low = snugfit_low_halves(a, b), high = snugfit_high_halves(a, b);
  sums[0] = snugfit_add_products(sums[0], snugfit_even_bytes(low), w0);
  sums[1] = snugfit_add_products(sums[1], snugfit_odd_bytes(low), w1);
  const uint32_t w2 = weights[2], w3 = weights[3];
  snugfit_dsp_two_channels(high, w2, w3, sums + 2);
}

/* All channels of `pixels` outputs. The `usual` layer has nine taps and one pass, and is
 * rectified. */
SNUGFIT_INLINED void snugfit_dsp_depthwise(int usual, const snugfit_depthwise_int8_dsp_params *p,
                                           snugfit_dsp_tap *taps, int32_t pixels,
                                           snugfit_dsp_word *record, int8_t *all_results) {
  const int32_t count = usual ? 9 : p->taps, passes = usual ? 1 : p->passes;
  const int32_t stride = p->shape.runs.stride, pitch = p->channels * passes;
  const int32_t shortcut = p->finish.shortcut, span = pixels * pitch;
  snugfit_dsp_word *const end = record + p->filters_words;
  do {
    const int32_t channel = (int32_t)record[0];
    int32_t offset = passes == 1 ? channel : channel / passes;
    for (int32_t at = channel;; offset += stride) {
      uint32_t sums[4] = {record[1], record[2], record[3], record[4]};
      snugfit_dsp_word *weights = record + 5;
      snugfit_dsp_tap *tap = taps;
      if (count & 1) {
        snugfit_dsp_one_tap(tap, offset, weights, sums);
        tap += 1, weights += 2;
      }
      if (count & 2) {
        snugfit_dsp_two_taps(tap, offset, weights, sums);
        tap += 2, weights += 4;
      }
      if (usual) {
        snugfit_dsp_two_taps(tap, offset, weights, sums);
        snugfit_dsp_two_taps(tap + 2, offset, weights + 4, sums);
        snugfit_dsp_two_taps(tap + 4, offset, weights + 8, sums);
        snugfit_dsp_two_taps(tap + 6, offset, weights + 12, sums);
        snugfit_dsp_store_four(1, sums, (snugfit_dsp_scales *)(weights + 16), shortcut,
                               all_results + at, 1);
      } else {
        for (; tap != taps + count; tap += 4, weights += 8) {
          snugfit_dsp_two_taps(tap, offset, weights, sums);
          snugfit_dsp_two_taps(tap + 2, offset, weights + 4, sums);
        }
        snugfit_dsp_store(&p->finish, shortcut, sums, 4, (snugfit_dsp_scales *)weights,
                          all_results + at, passes);
      }
      at += pitch;
      if (at >= span) break;
    }
    record += 5 + 2 * count + SNUGFIT_DSP_SCALES_WORDS;
  } while (record != end);
}

SNUGFIT_OUTLINED void snugfit_dsp_depthwise_usual(const snugfit_depthwise_int8_dsp_params *p,
                                                  snugfit_dsp_tap *taps, int32_t pixels,
                                                  const uint32_t *filters, int8_t *results) {
  snugfit_dsp_depthwise(1, p, taps, pixels, filters, results);
}

SNUGFIT_OUTLINED void snugfit_dsp_depthwise_any(const snugfit_depthwise_int8_dsp_params *p,
                                                snugfit_dsp_tap *taps, int32_t pixels,
                                                const uint32_t *filters, int8_t *results) {
  snugfit_dsp_depthwise(0, p, taps, pixels, filters, results);
}

SNUGFIT_KERNEL void snugfit_depthwise_int8_dsp(const snugfit_depthwise_int8_dsp_params *p,
                                               int32_t first, int32_t end, const void *input,
                                               const void *filters, const void *padding,
                                               void *output) {
  const int8_t *taps[SNUGFIT_MAX_TAPS];
  const int usual = p->taps == 9 && p->passes == 1 && p->finish.rectified;
  const int32_t pixel = p->channels * p->passes;
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines lines = snugfit_lines_of(&p->shape.vertical, p->input, y);
    int8_t *const row = snugfit_write_row(output, p->output, y);
    for (int32_t x = 0, pixels; x * pixel < p->output.bytes; x += pixels) {
      pixels = snugfit_point_taps(&p->shape, p->input, lines, x, input, padding, taps);
      if (usual) {
        snugfit_dsp_depthwise_usual(p, taps, pixels, filters, row + x * pixel);
      } else {
        snugfit_dsp_depthwise_any(p, taps, pixels, filters, row + x * pixel);
      }
    }
    if (p->finish.clamped) snugfit_dsp_clamp(&p->finish.range, row, p->output.bytes);
  }
}
