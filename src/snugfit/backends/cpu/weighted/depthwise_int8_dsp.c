/* A depthwise int8 convolution for the DSP extension, on four channels and two taps at a time.
 *
 * A depth multiplier makes several passes over the input channels, whose results interleave.
 * `filters` holds, for each pass and block of four channels: 4 biases, int16 weights, 4 scales. An
 * odd filter begins with one tap, as channels 0, 2, 1, 3. A pair of taps is [channel][tap]. The
 * last block ends with the last channel, so it may repeat some of the block before.
 */
#include "weighted/dsp.h"
#include "weighted/tap_table.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_tap_shape shape;
  int32_t taps, channels; /* of the input */
  int32_t passes, pass_bytes;
  snugfit_dsp_finish finish;
} snugfit_depthwise_int8_dsp_params;

SNUGFIT_INLINED void snugfit_dsp_one_tap(uint32_t values, const uint32_t **filters,
                                         uint32_t sums[4]) {
  const snugfit_two_words weights = snugfit_take_two(filters);
  const uint32_t even = snugfit_even_bytes(values), odd = snugfit_odd_bytes(values);
  sums[0] = snugfit_add_low_product(sums[0], even, weights.first);
  sums[2] = snugfit_add_high_product(sums[2], even, weights.first);
  sums[1] = snugfit_add_low_product(sums[1], odd, weights.second);
  sums[3] = snugfit_add_high_product(sums[3], odd, weights.second);
}

/* Two channels of two taps, in the word's bytes as [tap][channel]. */
SNUGFIT_INLINED void snugfit_dsp_two_taps(uint32_t values, const uint32_t **filters,
                                          uint32_t sums[2]) {
  const snugfit_two_words weights = snugfit_take_two(filters);
  sums[0] = snugfit_add_products(sums[0], snugfit_even_bytes(values), weights.first);
  sums[1] = snugfit_add_products(sums[1], snugfit_odd_bytes(values), weights.second);
}

/* 16 instructions for 8 products. Registers: 4 sums, 2 of inputs, 2 of weights, 1 widened, the
 * table, the offset and the weights' pointer. */
SNUGFIT_INLINED void snugfit_dsp_tap_pair(const int8_t *const *taps, int32_t offset,
                                          const uint32_t **filters, uint32_t sums[4]) {
  const int8_t *const first = taps[0], *const second = taps[1];
  const uint32_t a = snugfit_load_word(first + offset), b = snugfit_load_word(second + offset);
  const uint32_t low = snugfit_low_halves(a, b), high = snugfit_high_halves(a, b);
  snugfit_dsp_two_taps(low, filters, sums);
  snugfit_dsp_two_taps(high, filters, sums + 2);
}

/* One pass of `pixels` outputs from one table. The `usual` layer has nine taps, one pass and the
 * shortcut. */
SNUGFIT_INLINED void snugfit_dsp_depthwise(int usual, const snugfit_depthwise_int8_dsp_params *p,
                                           const int8_t *const *taps, int32_t pixels,
                                           const uint32_t *all_filters, int8_t *results) {
  const int32_t count = usual ? 9 : p->taps, step = usual ? 1 : p->passes;
  for (int32_t start = 0;; start += p->shape.runs.stride) {
    const uint32_t *filters = all_filters;
    const int32_t end = start + p->channels;
    for (int32_t offset = start;;) {
      const snugfit_two_words low = snugfit_take_two(&filters), high = snugfit_take_two(&filters);
      uint32_t sums[4] = {low.first, low.second, high.first, high.second};
      const int8_t *const *tap = taps;
      if (count & 1) snugfit_dsp_one_tap(snugfit_load_word(*tap++ + offset), &filters, sums);
      if (usual) {
        snugfit_dsp_tap_pair(tap, offset, &filters, sums);
        snugfit_dsp_tap_pair(tap + 2, offset, &filters, sums);
        snugfit_dsp_tap_pair(tap + 4, offset, &filters, sums);
        snugfit_dsp_tap_pair(tap + 6, offset, &filters, sums);
      } else {
        for (; tap != taps + count; tap += 2) snugfit_dsp_tap_pair(tap, offset, &filters, sums);
      }
      snugfit_dsp_store(usual, &p->finish, sums, 4, &filters, results, step);
      if (end - offset >= 8) {
        offset += 4;
        results += 4 * step;
      } else if (end - offset > 4) {
        results += (end - 4 - offset) * step;
        offset = end - 4;
      } else {
        break;
      }
    }
    if (--pixels == 0) break;
    results += 4 * step;
  }
}

SNUGFIT_OUTLINED void snugfit_dsp_depthwise_usual(const snugfit_depthwise_int8_dsp_params *p,
                                                  const int8_t *const *taps, int32_t pixels,
                                                  const uint32_t *filters, int8_t *results) {
  snugfit_dsp_depthwise(1, p, taps, pixels, filters, results);
}

SNUGFIT_OUTLINED void snugfit_dsp_depthwise_any(const snugfit_depthwise_int8_dsp_params *p,
                                                const int8_t *const *taps, int32_t pixels,
                                                const uint32_t *filters, int8_t *results) {
  snugfit_dsp_depthwise(0, p, taps, pixels, filters, results);
}

SNUGFIT_KERNEL void snugfit_depthwise_int8_dsp(const snugfit_depthwise_int8_dsp_params *p,
                                               int32_t first, int32_t end, const void *input,
                                               const void *filters, const void *padding,
                                               void *output) {
  const int8_t *taps[SNUGFIT_MAX_TAPS];
  const int usual = p->taps == 9 && p->passes == 1 && p->finish.shortcut;
  const int32_t pixel = p->channels * p->passes;
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines lines = snugfit_lines_of(&p->shape.vertical, p->input, y);
    int8_t *const row = (int8_t *)output + snugfit_row(p->output, y);
    for (int32_t x = 0, pixels; x * pixel < p->output.bytes; x += pixels) {
      pixels = snugfit_point_taps(&p->shape, p->input, lines, x, input, padding, taps);
      if (usual) {
        snugfit_dsp_depthwise_usual(p, taps, pixels, filters, row + x * pixel);
        continue;
      }
      for (int32_t pass = 0; pass < p->passes; ++pass) {
        const uint32_t *const own = (const uint32_t *)filters + pass * (p->pass_bytes / 4);
        snugfit_dsp_depthwise_any(p, taps, pixels, own, row + x * pixel + pass);
      }
    }
  }
}
