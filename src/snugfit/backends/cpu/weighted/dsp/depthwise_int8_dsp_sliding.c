/* A 3x3 depthwise convolution of bytes for the DSP extension, whose windows are one pixel apart.
 * Its layers take the shortcut, have no depth multiplier, and are at least four outputs wide.
 *
 * Neighbouring windows share two of their columns, so each input is widened only once. For a block
 * of four channels, a strip of the three rows goes to the stack as words of two inputs: for each
 * two columns, the upper two inputs of the first, those of the second, and the lowest inputs of
 * both. Then one channel at a time slides along the strip, and an output takes five
 * multiplications.
 *
 * `filters` holds, for each block, its first channel and 4 of snugfit_dsp_sliding_filter. The last
 * block ends with the last channel, so it may repeat some of the block before.
 */
#include "weighted/dsp/finish.h"
#include "weighted/tap_table.h"

enum { SNUGFIT_DSP_STRIP = 12, SNUGFIT_DSP_STRIP_COLUMNS = SNUGFIT_DSP_STRIP + 2 };

typedef struct {
  snugfit_rows input, output;
  snugfit_tap_shape shape; /* of a whole strip, as if it were one window */
  int32_t width, channels;
  int32_t filters_words, is_unsigned;
  snugfit_dsp_finish finish;
} snugfit_depthwise_int8_dsp_sliding_params;

typedef const SNUGFIT_IN_ORDER struct {
  uint32_t bias;
  uint32_t upper[3];    /* the upper two weights of each column */
  uint32_t left, right; /* the first two and the last two weights of the lowest row */
  uint32_t multiplier, shift;
} snugfit_dsp_sliding_filter;

/* Two pixels' inputs, to a word for each of four channels. */
SNUGFIT_INLINED void snugfit_dsp_interleave(int is_unsigned, uint32_t a, uint32_t b,
                                            SNUGFIT_IN_ORDER uint32_t words[4]) {
  const uint32_t low = snugfit_low_halves(a, b), high = snugfit_high_halves(a, b);
  const uint32_t w0 = snugfit_even_inputs(is_unsigned, low),
                 w1 = snugfit_odd_inputs(is_unsigned, low);
  words[0] = w0;
  const uint32_t w2 = snugfit_even_inputs(is_unsigned, high);
  words[1] = w1;
  const uint32_t w3 = snugfit_odd_inputs(is_unsigned, high);
  words[2] = w2;
  words[3] = w3;
}

SNUGFIT_INLINED void snugfit_dsp_widen_strip(int is_unsigned, snugfit_dsp_tap *taps,
                                             int32_t columns, int32_t channel, uint32_t *strip) {
  const int32_t row = SNUGFIT_DSP_STRIP_COLUMNS;
  snugfit_dsp_tap *const end = taps + columns;
  do {
    const int8_t *const a0 = taps[0], *const a1 = taps[row], *const a2 = taps[2 * row];
    const int8_t *const b0 = taps[1], *const b1 = taps[row + 1], *const b2 = taps[2 * row + 1];
    const uint32_t x0 = snugfit_four_inputs(a0 + channel), x1 = snugfit_four_inputs(a1 + channel);
    const uint32_t y0 = snugfit_four_inputs(b0 + channel), y1 = snugfit_four_inputs(b1 + channel);
    const uint32_t x2 = snugfit_four_inputs(a2 + channel), y2 = snugfit_four_inputs(b2 + channel);
    snugfit_dsp_interleave(is_unsigned, x0, x1, strip);
    snugfit_dsp_interleave(is_unsigned, y0, y1, strip + 4);
    snugfit_dsp_interleave(is_unsigned, x2, y2, strip + 8);
    taps += 2, strip += 12;
  } while (taps != end);
}

SNUGFIT_OUTLINED void snugfit_dsp_widen_signed(snugfit_dsp_tap *taps, int32_t columns,
                                               int32_t channel, uint32_t *strip) {
  snugfit_dsp_widen_strip(0, taps, columns, channel, strip);
}

SNUGFIT_OUTLINED void snugfit_dsp_widen_unsigned(snugfit_dsp_tap *taps, int32_t columns,
                                                 int32_t channel, uint32_t *strip) {
  snugfit_dsp_widen_strip(1, taps, columns, channel, strip);
}

/* Four adjacent windows of one channel, whose words are every fourth of `strip`. */
SNUGFIT_INLINED void snugfit_dsp_four_windows(snugfit_dsp_word *strip,
                                              snugfit_dsp_sliding_filter *filter,
                                              uint32_t sums[4]) {
  const uint32_t bias = filter->bias, u0 = filter->upper[0], x0 = strip[0], x1 = strip[4];
  const uint32_t u1 = filter->upper[1], x2 = strip[12], u2 = filter->upper[2], x3 = strip[16];
  sums[0] = snugfit_add_products(bias, x0, u0);
  sums[0] = snugfit_add_products(snugfit_add_products(sums[0], x1, u1), x2, u2);
  sums[1] = snugfit_add_products(bias, x1, u0);
  sums[1] = snugfit_add_products(snugfit_add_products(sums[1], x2, u1), x3, u2);
  sums[2] = snugfit_add_products(snugfit_add_products(bias, x2, u0), x3, u1);
  sums[3] = snugfit_add_products(bias, x3, u0);
  const uint32_t x4 = strip[24], x5 = strip[28];
  sums[2] = snugfit_add_products(sums[2], x4, u2);
  sums[3] = snugfit_add_products(snugfit_add_products(sums[3], x4, u1), x5, u2);

  const uint32_t left = filter->left, x01 = strip[8], right = filter->right;
  const uint32_t x23 = strip[20], x45 = strip[32];
  sums[0] = snugfit_add_crossed_product(snugfit_add_products(sums[0], x01, left), x23, right);
  sums[1] = snugfit_add_products(snugfit_add_crossed_product(sums[1], left, x01), x23, right);
  sums[2] = snugfit_add_crossed_product(snugfit_add_products(sums[2], x23, left), x45, right);
  sums[3] = snugfit_add_products(snugfit_add_crossed_product(sums[3], left, x23), x45, right);
}

/* A block's channels of as many `pixels` as the strip has, which is a multiple of four. */
SNUGFIT_INLINED void snugfit_dsp_slide(int rectified, snugfit_dsp_word *strip, int32_t pixels,
                                       snugfit_dsp_sliding_filter *filter, int8_t *block,
                                       const snugfit_depthwise_int8_dsp_sliding_params *p) {
  /* No registers are left for these, and so they are loaded in a run. */
  const SNUGFIT_IN_ORDER int32_t any_shortcut = p->finish.shortcut, any_pitch = p->channels;
  snugfit_dsp_word *const SNUGFIT_IN_ORDER last = strip + 6 * (pixels - 4);
  for (int32_t lane = 0; lane < 4; ++lane, ++filter) {
    int8_t *results = block + lane;
    for (snugfit_dsp_word *windows = strip + lane;; windows += 24) {
      uint32_t sums[4];
      snugfit_dsp_four_windows(windows, filter, sums);
      const uint32_t multiplier = filter->multiplier, shift = filter->shift;
      const int32_t shortcut = any_shortcut, pitch = any_pitch;
      snugfit_dsp_word *const limit = last;
      snugfit_dsp_store_two(rectified, sums[0], sums[1], multiplier, multiplier, shift, shift,
                            shortcut, results, results + pitch);
      results += 2 * pitch;
      snugfit_dsp_store_two(rectified, sums[2], sums[3], multiplier, multiplier, shift, shift,
                            shortcut, results, results + pitch);
      if (windows >= limit) break;
      results += 2 * pitch;
    }
  }
}

SNUGFIT_OUTLINED void snugfit_dsp_slide_signed(snugfit_dsp_word *strip, int32_t pixels,
                                               snugfit_dsp_sliding_filter *filter, int8_t *block,
                                               const snugfit_depthwise_int8_dsp_sliding_params *p) {
  snugfit_dsp_slide(0, strip, pixels, filter, block, p);
}

SNUGFIT_OUTLINED void snugfit_dsp_slide_rectified(
    snugfit_dsp_word *strip, int32_t pixels, snugfit_dsp_sliding_filter *filter, int8_t *block,
    const snugfit_depthwise_int8_dsp_sliding_params *p) {
  snugfit_dsp_slide(1, strip, pixels, filter, block, p);
}

SNUGFIT_KERNEL void snugfit_depthwise_int8_dsp_sliding(
    const snugfit_depthwise_int8_dsp_sliding_params *p, int32_t first, int32_t end,
    const void *input, const void *filters, const void *padding, void *output) {
  const int8_t *taps[3 * SNUGFIT_DSP_STRIP_COLUMNS];
  uint32_t strip[6 * SNUGFIT_DSP_STRIP_COLUMNS];
  snugfit_dsp_word *const filters_end = (const uint32_t *)filters + p->filters_words;
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines lines = snugfit_lines_of(&p->shape.vertical, p->input, y);
    int8_t *const row = snugfit_write_row(output, p->output, y);
    for (int32_t x = 0, pixels; x < p->width; x += pixels) {
      /* The last four outputs may repeat some. */
      if (x > p->width - 4) x = p->width - 4;
      pixels = p->width - x < SNUGFIT_DSP_STRIP ? (p->width - x) & ~3 : SNUGFIT_DSP_STRIP;
      snugfit_point_taps(&p->shape, p->input, lines, x, input, padding, taps);
      for (snugfit_dsp_word *record = filters; record != filters_end;
           record += 1 + 4 * sizeof(snugfit_dsp_sliding_filter) / sizeof *record) {
        const int32_t channel = (int32_t)record[0];
        (p->is_unsigned ? snugfit_dsp_widen_unsigned : snugfit_dsp_widen_signed)(taps, pixels + 2,
                                                                                 channel, strip);
        (p->finish.rectified ? snugfit_dsp_slide_rectified : snugfit_dsp_slide_signed)(
            strip, pixels, (snugfit_dsp_sliding_filter *)(record + 1),
            row + x * p->channels + channel, p);
      }
    }
  }
  if (snugfit_dsp_amends(&p->finish)) {
    snugfit_dsp_amend(&p->finish, p->output, first, end, output, 0, p->channels, p->channels);
  }
}
