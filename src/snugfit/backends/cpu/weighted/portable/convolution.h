/* Any convolution of bytes in portable C, four output channels at a time so that they share each
 * input. Weights: [group][block of up to 4 channels][row][column][depth][channel], and a spare for
 * each lane that the last block lacks. In an asymmetric layer, each block ends with its zero
 * points. */
#ifndef SNUGFIT_PORTABLE_CONVOLUTION_H
#define SNUGFIT_PORTABLE_CONVOLUTION_H

#include "weighted/asymmetric.h"
#include "weighted/filter.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_filter_axis vertical, horizontal;
  int32_t groups;
  int32_t depth, filters;           /* input and output channels of one group */
  int32_t first_channel, channels;  /* of the output, where a slice of one group computes fewer */
  int32_t input_zero_point;         /* 0 where the biases have taken it in */
  int32_t scale_step;               /* 1 for a scale per channel, 0 for one in all */
  int32_t is_unsigned, rounds_once; /* in an asymmetric layer */
  snugfit_range range;
} snugfit_portable_convolution;

/* Of one window, each line inside the image has `runs` runs of `count` adjacent inputs. */
typedef struct {
  snugfit_lines lines;
  int32_t runs, count, spacing;
  int32_t skipped, pitch; /* a channel's weights before the first run, and for each line */
} snugfit_window_runs;

SNUGFIT_INLINED void snugfit_add_input(int32_t value, const int8_t *weights, uint32_t sums[4]) {
  sums[0] += (uint32_t)(value * weights[0]);
  sums[1] += (uint32_t)(value * weights[1]);
  sums[2] += (uint32_t)(value * weights[2]);
  sums[3] += (uint32_t)(value * weights[3]);
}

/* 5 loads for 4 products. Registers: 4 sums, an input, a weight, 2 pointers, the loop's end and the
 * zero point. A short block sums what follows it in its spare lanes. */
SNUGFIT_INLINED void snugfit_add_run(snugfit_variant variant, int32_t lanes, int32_t zero_point,
                                     const int8_t *values, int32_t count, const int8_t *weights,
                                     uint32_t sums[4]) {
  const int8_t *const end = values + count;
  const int8_t *const loose_end = lanes == 4 ? values + (count & 3) : end;
  for (; values != loose_end; ++values, weights += lanes) {
    snugfit_add_input(snugfit_byte_value(variant, *values) - zero_point, weights, sums);
  }
  for (; values != end; values += 4, weights += 16) {
    snugfit_add_input(snugfit_byte_value(variant, values[0]) - zero_point, weights, sums);
    snugfit_add_input(snugfit_byte_value(variant, values[1]) - zero_point, weights + 4, sums);
    snugfit_add_input(snugfit_byte_value(variant, values[2]) - zero_point, weights + 8, sums);
    snugfit_add_input(snugfit_byte_value(variant, values[3]) - zero_point, weights + 12, sums);
  }
}

/* `input` is where the first run would begin in line 0. */
SNUGFIT_INLINED void snugfit_add_window(snugfit_variant variant, int32_t lanes, int32_t runs,
                                        int32_t zero_point, const snugfit_window_runs *window,
                                        const int8_t *input, const int8_t *weights,
                                        uint32_t sums[4]) {
  snugfit_lines lines = window->lines;
  int32_t skipped = window->skipped;
  for (int32_t left = lines.end - lines.first; left > 0; --left, skipped += window->pitch) {
    for (int32_t run = 0; run < runs; ++run) {
      snugfit_add_run(variant, lanes, zero_point, input + lines.offset + run * window->spacing,
                      window->count, weights + (skipped + run * window->count) * lanes, sums);
    }
    lines.offset = snugfit_next_line(lines);
  }
}

/* Minus the total of the inputs under a window, each less the zero point. */
SNUGFIT_INLINED uint32_t snugfit_last_input(snugfit_variant variant, int32_t zero_point,
                                            const snugfit_window_runs *window,
                                            const int8_t *input) {
  uint32_t total = 0;
  for (snugfit_lines lines = window->lines; lines.first < lines.end; ++lines.first) {
    for (int32_t run = 0; run < window->runs; ++run) {
      const int8_t *const values = input + lines.offset + run * window->spacing;
      for (int32_t i = 0; i < window->count; ++i) {
        total -= (uint32_t)(snugfit_byte_value(variant, values[i]) - zero_point);
      }
    }
    lines.offset = snugfit_next_line(lines);
  }
  return total;
}

typedef void snugfit_group_kernel(const snugfit_portable_convolution *p,
                                  const snugfit_window_runs *window, const int8_t *input,
                                  const int8_t *block, const uint32_t *biases,
                                  const snugfit_scale *scales, int8_t *results);

/* One pixel's results for one group. */
SNUGFIT_INLINED void snugfit_convolve_group(snugfit_variant variant,
                                            const snugfit_portable_convolution *p,
                                            const snugfit_window_runs *window, const int8_t *input,
                                            const int8_t *block, const uint32_t *biases,
                                            const snugfit_scale *scales, int8_t *results) {
  const int asymmetric = variant != SNUGFIT_SYMMETRIC, once = asymmetric && p->rounds_once;
  const int32_t step = p->scale_step, block_size = 4 * p->vertical.size * window->pitch;
  const uint32_t last =
      asymmetric ? snugfit_last_input(variant, p->input_zero_point, window, input) : 0;
  for (int32_t left = p->filters; left > 0; left -= 4) {
    uint32_t sums[4] = {0};
    if (SNUGFIT_RARELY(left < 4 || window->runs != 1)) {
      snugfit_add_window(variant, left < 4 ? left : 4, window->runs, p->input_zero_point, window,
                         input, block, sums);
    } else if (p->input_zero_point) {
      snugfit_add_window(variant, 4, 1, p->input_zero_point, window, input, block, sums);
    } else {
      snugfit_add_window(variant, 4, 1, 0, window, input, block, sums);
    }
    if (asymmetric) {
      const int8_t *const zero_points = block + block_size / 4 * (left < 4 ? left : 4);
      sums[0] += last * (uint32_t)zero_points[0], sums[1] += last * (uint32_t)zero_points[1];
      sums[2] += last * (uint32_t)zero_points[2], sums[3] += last * (uint32_t)zero_points[3];
    }
    const snugfit_range range = p->range;
    results[0] = snugfit_rescaled_by(once, sums[0] + biases[0], scales[0], &range);
    if (left == 1) break;
    results[1] = snugfit_rescaled_by(once, sums[1] + biases[1], scales[step], &range);
    if (left == 2) break;
    results[2] = snugfit_rescaled_by(once, sums[2] + biases[2], scales[2 * step], &range);
    if (left == 3) break;
    results[3] = snugfit_rescaled_by(once, sums[3] + biases[3], scales[3 * step], &range);
    block += block_size + 4 * asymmetric;
    biases += 4;
    scales += 4 * step;
    results += 4;
  }
}

SNUGFIT_INLINED void snugfit_portable_convolve(int asymmetric, snugfit_group_kernel *convolve_group,
                                               const snugfit_portable_convolution *p, int32_t first,
                                               int32_t end, const void *input, const void *weights,
                                               const void *biases, const void *scales,
                                               void *output) {
  const int32_t pixel = p->groups * p->depth;
  const int adjacent = p->groups == 1 && p->horizontal.dilation == 1;
  snugfit_window_runs window;
  window.spacing = p->horizontal.dilation * pixel;
  window.pitch = p->horizontal.size * p->depth;
  for (int32_t y = first; y < end; ++y) {
    window.lines = snugfit_lines_of(&p->vertical, p->input, y);
    int8_t *results = (int8_t *)output + snugfit_row(p->output, y);
    for (int32_t x = 0; x < p->horizontal.outputs; ++x, results += p->channels) {
      const snugfit_taps columns = snugfit_taps_of(&p->horizontal, x);
      const int32_t inside = columns.end - columns.first;
      window.runs = adjacent ? 1 : inside;
      window.count = adjacent ? inside * p->depth : p->depth;
      window.skipped = window.lines.first * window.pitch + columns.first * p->depth;
      const int32_t at = inside ? columns.origin * pixel + columns.first * window.spacing : 0;
      for (int32_t group = 0; group < p->groups; ++group) {
        const int32_t filter = group * p->filters, channel = p->first_channel + filter;
        convolve_group(
            p, &window, (const int8_t *)input + at + group * p->depth,
            (const int8_t *)weights + filter * (p->vertical.size * window.pitch + asymmetric),
            (const uint32_t *)biases + channel,
            (const snugfit_scale *)scales + channel * p->scale_step, results + channel);
      }
    }
  }
}

#endif
