/* An int8 convolution for the DSP extension, on two pixels and two output channels at a time.
 *
 * The inputs under both windows are first widened to int16 in `patches`. Each word of four inputs
 * becomes two, its even bytes and its odd bytes, and the pixels alternate. Runs are rounded up to
 * whole words, against weights of zero.
 *
 * `filters` holds, for each channel pair: 2 biases, [word][even, odd inputs] weights, 2 scales. A
 * fused pair has its second bias after the weights instead.
 */
#include "weighted/dsp.h"
#include "weighted/patch.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_filter_axis vertical;
  snugfit_runs runs;
  int32_t words; /* of four inputs, under one window */
  int32_t channels;
  int32_t input_zero_point;
  int32_t fused; /* only with the shortcut and an even number of channels */
  snugfit_dsp_finish finish;
} snugfit_convolution_int8_dsp_params;

SNUGFIT_INLINED uint32_t *snugfit_dsp_widen(uint32_t *patch, uint32_t word) {
  const uint32_t even = snugfit_even_bytes(word), odd = snugfit_odd_bytes(word);
  patch[0] = even;
  patch[1] = odd;
  return patch + 4;
}

/* Widens the inputs [at, end) of a line of `size`, beyond which lies padding. */
SNUGFIT_OUTLINED uint32_t *snugfit_dsp_widen_edge(uint32_t *patch, const int8_t *line, int32_t at,
                                                  int32_t end, int32_t size, uint8_t padding) {
  for (; at < end; at += 4) {
    uint32_t word = padding * 0x01010101u;
    if (at >= 0 && at + 4 <= size) {
      word = snugfit_load_word(line + at);
    } else if (at > -4 && at < size) {
      for (int32_t byte = at + 3; byte >= at; --byte) {
        word = word << 8 | (byte >= 0 && byte < size ? (uint8_t)line[byte] : padding);
      }
    }
    patch = snugfit_dsp_widen(patch, word);
  }
  return patch;
}

SNUGFIT_INLINED uint32_t *snugfit_dsp_widen_inside(uint32_t *patch, const int8_t *values,
                                                   int32_t bytes) {
  const int8_t *const end = values + bytes;
  if (bytes & 4) {
    patch = snugfit_dsp_widen(patch, snugfit_load_word(values));
    values += 4;
  }
  for (; values != end; values += 8) {
    patch = snugfit_dsp_widen(patch, snugfit_load_word(values));
    patch = snugfit_dsp_widen(patch, snugfit_load_word(values + 4));
  }
  return patch;
}

/* Any window, padding and all. */
SNUGFIT_OUTLINED void snugfit_dsp_gather(const snugfit_convolution_int8_dsp_params *p,
                                         const int8_t *input, const snugfit_lines *shared,
                                         int32_t start, uint32_t *patch) {
  snugfit_lines lines = *shared;
  for (int32_t row = 0; row < p->vertical.size; ++row) {
    const int32_t size = row >= lines.first && row < lines.end ? p->input.bytes : 0;
    const int8_t *const line = size ? input + lines.offset : input;
    for (int32_t run = 0; run < p->runs.count; ++run) {
      const int32_t at = start + run * p->runs.spacing, end = at + p->runs.bytes;
      patch = at >= 0 && end <= size ? snugfit_dsp_widen_inside(patch, line + at, p->runs.bytes)
                                     : snugfit_dsp_widen_edge(patch, line, at, end, size,
                                                              (uint8_t)p->input_zero_point);
    }
    if (size) lines.offset = snugfit_next_line(lines);
  }
}

/* sums[pixel][channel] */
typedef uint32_t snugfit_dsp_tile[2][2];

/* Two inputs of each pixel, against one word of weights. */
SNUGFIT_INLINED void snugfit_dsp_half_step(int fused, int pixels, uint32_t a, uint32_t b,
                                           uint32_t weights, snugfit_dsp_tile sums) {
  const uint32_t second = snugfit_second_of_pair(fused, weights);
  sums[0][1] = snugfit_add_products(sums[0][1], a, second);
  if (pixels == 2) sums[1][1] = snugfit_add_products(sums[1][1], b, second);
  const uint32_t first = snugfit_even_bytes(weights);
  sums[0][0] = snugfit_add_products(sums[0][0], a, first);
  if (pixels == 2) sums[1][0] = snugfit_add_products(sums[1][0], b, first);
}

/* One word of depth: 13 instructions for 16 products, or 15 unless fused. Registers: 4 sums, 4 of
 * inputs, 2 of weights, 1 of widened weights, 2 pointers and the loop's end. */
SNUGFIT_INLINED void snugfit_dsp_step(int fused, int pixels, const uint32_t **patches,
                                      const uint32_t **filters, snugfit_dsp_tile sums) {
  const snugfit_two_words a =
      pixels == 2 ? snugfit_take_two(patches) : snugfit_take_two_of_four(patches);
  const snugfit_two_words b = pixels == 2 ? snugfit_take_two(patches) : a;
  const snugfit_two_words weights = snugfit_take_two(filters);
  snugfit_dsp_half_step(fused, pixels, a.first, b.first, weights.first, sums);
  snugfit_dsp_half_step(fused, pixels, a.second, b.second, weights.second, sums);
}

/* All channels of one pixel, to `a`, or of two, to `a` and `b`. */
SNUGFIT_INLINED void snugfit_dsp_multiply_fused(int pixels,
                                                const snugfit_convolution_int8_dsp_params *p,
                                                const uint32_t *patches, const uint32_t *filters,
                                                int8_t *a, int8_t *b) {
  const uint32_t *const patches_end = patches + 4 * p->words;
  const int32_t shortcut = p->finish.shortcut, loose = p->words & 3;
  const int8_t *const end = a + p->channels;
  do {
    const uint32_t bias = *filters++;
    snugfit_dsp_tile sums = {{bias, bias}, {bias, bias}};
    const uint32_t *values = patches;
    for (int32_t left = loose; left; --left) snugfit_dsp_step(1, pixels, &values, &filters, sums);
    while (values != patches_end) {
      snugfit_dsp_step(1, pixels, &values, &filters, sums);
      snugfit_dsp_step(1, pixels, &values, &filters, sums);
      snugfit_dsp_step(1, pixels, &values, &filters, sums);
      snugfit_dsp_step(1, pixels, &values, &filters, sums);
    }
    const uint32_t second_bias = *filters++;
    sums[0][1] = snugfit_unfuse_sum(sums[0][0], sums[0][1], second_bias);
    sums[1][1] = snugfit_unfuse_sum(sums[1][0], sums[1][1], second_bias);
    snugfit_two_words scale = snugfit_take_two(&filters);
    a[0] = snugfit_dsp_shortcut(sums[0][0], scale, shortcut);
    if (pixels == 2) b[0] = snugfit_dsp_shortcut(sums[1][0], scale, shortcut);
    scale = snugfit_take_two(&filters);
    a[1] = snugfit_dsp_shortcut(sums[0][1], scale, shortcut);
    if (pixels == 2) b[1] = snugfit_dsp_shortcut(sums[1][1], scale, shortcut);
    a += 2;
    b += 2;
  } while (a != end);
}

/* The same for any layer. */
SNUGFIT_INLINED void snugfit_dsp_multiply(int pixels, const snugfit_convolution_int8_dsp_params *p,
                                          const uint32_t *patches, const uint32_t *filters,
                                          int8_t *a, int8_t *b) {
  const uint32_t *const patches_end = patches + 4 * p->words;
  const int32_t shortcut = p->finish.shortcut, odd = p->words & 1;
  const int8_t *const end = a + p->channels;
  do {
    const snugfit_two_words biases = snugfit_take_two(&filters);
    snugfit_dsp_tile sums = {{biases.first, biases.second}, {biases.first, biases.second}};
    const uint32_t *values = patches;
    if (odd) snugfit_dsp_step(0, pixels, &values, &filters, sums);
    while (values != patches_end) {
      snugfit_dsp_step(0, pixels, &values, &filters, sums);
      snugfit_dsp_step(0, pixels, &values, &filters, sums);
    }
    snugfit_two_words scale = snugfit_take_two(&filters);
    a[0] = snugfit_dsp_result(sums[0][0], scale, shortcut, &p->finish);
    if (pixels == 2) b[0] = snugfit_dsp_result(sums[1][0], scale, shortcut, &p->finish);
    if (a + 1 == end) break;
    scale = snugfit_take_two(&filters);
    a[1] = snugfit_dsp_result(sums[0][1], scale, shortcut, &p->finish);
    if (pixels == 2) b[1] = snugfit_dsp_result(sums[1][1], scale, shortcut, &p->finish);
    a += 2;
    b += 2;
  } while (a != end);
}

SNUGFIT_OUTLINED void snugfit_dsp_two_fused(const snugfit_convolution_int8_dsp_params *p,
                                            const uint32_t *patches, const uint32_t *filters,
                                            int8_t *a, int8_t *b) {
  snugfit_dsp_multiply_fused(2, p, patches, filters, a, b);
}

SNUGFIT_OUTLINED void snugfit_dsp_two(const snugfit_convolution_int8_dsp_params *p,
                                      const uint32_t *patches, const uint32_t *filters, int8_t *a,
                                      int8_t *b) {
  snugfit_dsp_multiply(2, p, patches, filters, a, b);
}

SNUGFIT_OUTLINED void snugfit_dsp_one(const snugfit_convolution_int8_dsp_params *p,
                                      const uint32_t *patches, const uint32_t *filters, int8_t *a) {
  if (p->fused) {
    snugfit_dsp_multiply_fused(1, p, patches, filters, a, a);
  } else {
    snugfit_dsp_multiply(1, p, patches, filters, a, a);
  }
}

SNUGFIT_KERNEL void snugfit_convolution_int8_dsp(const snugfit_convolution_int8_dsp_params *p,
                                                 int32_t first, int32_t end, const void *input,
                                                 const void *filters, void *patches, void *output) {
  int8_t *waiting = NULL; /* the result of a pixel without a partner yet, maybe from a row above */
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines lines = snugfit_lines_of(&p->vertical, p->input, y);
    const uint32_t solid_end = snugfit_solid_end(&p->vertical, p->input, &p->runs, lines);
    int8_t *result = (int8_t *)output + snugfit_row(p->output, y);
    const int8_t *const row_end = result + p->output.bytes;
    for (int32_t start = -p->runs.pad; result != row_end; start += p->runs.stride) {
      uint32_t *patch = (uint32_t *)patches + (waiting ? 2 : 0);
      if ((uint32_t)start < solid_end) {
        for (snugfit_lines rest = lines; rest.end > 0; --rest.end) {
          const int8_t *const values = (const int8_t *)input + rest.offset + start;
          patch = snugfit_dsp_widen_inside(patch, values, p->runs.bytes);
          rest.offset = snugfit_next_line(rest);
        }
      } else {
        snugfit_dsp_gather(p, input, &lines, start, patch);
      }
      if (waiting && p->fused) {
        snugfit_dsp_two_fused(p, patches, filters, waiting, result);
      } else if (waiting) {
        snugfit_dsp_two(p, patches, filters, waiting, result);
      }
      waiting = waiting ? NULL : result;
      result += p->channels;
    }
  }
  if (waiting) snugfit_dsp_one(p, patches, filters, waiting);
}
