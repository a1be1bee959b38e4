/* A depthwise float convolution, four channels at a time. The last block ends with the
 * last channel, so it may repeat some of the block before. Weights: [row][column][channel]. */
#include "primitives/primitives.h"
#include "weighted/filter.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_filter_axis vertical, horizontal;
  int32_t channels;
  float low, high;
} snugfit_depthwise_float32_params;

/* Sums one pixel's products for the four channels that `input` and `weights` begin at. */
static inline void snugfit_depthwise_float32_block(const snugfit_depthwise_float32_params *p,
                                                   snugfit_lines rows, snugfit_taps columns,
                                                   const float *input, const float *weights,
                                                   float sums[4]) {
  const int32_t channels = p->channels;
  snugfit_f32x4 running = snugfit_splat_f32x4(0);
  for (int32_t row = rows.first; row < rows.end; ++row) {
    const float *line = input + rows.offset / 4;
    rows.offset = snugfit_next_line(rows);
    for (int32_t column = columns.first; column < columns.end; ++column) {
      const float *value = line + (columns.origin + column * p->horizontal.dilation) * channels;
      const float *weight = weights + (row * p->horizontal.size + column) * channels;
      running =
          snugfit_add_product_f32x4(running, snugfit_load_f32x4(value), snugfit_load_f32x4(weight));
    }
  }
  snugfit_store_f32x4(sums, running);
}

SNUGFIT_KERNEL void snugfit_depthwise_float32(const snugfit_depthwise_float32_params *p,
                                              int32_t first, int32_t end, const void *input,
                                              const void *weights, const void *biases,
                                              void *output) {
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines rows = snugfit_lines_of(&p->vertical, p->input, y);
    float *result = (float *)output + snugfit_row(p->output, y) / 4;
    for (int32_t x = 0; x < p->horizontal.outputs; ++x, result += p->channels) {
      const snugfit_taps columns = snugfit_taps_of(&p->horizontal, x);
      for (int32_t channel = 0; channel < p->channels;) {
        if (channel > p->channels - 4) channel = p->channels - 4;
        float sums[4];
        snugfit_depthwise_float32_block(p, rows, columns, (const float *)input + channel,
                                        (const float *)weights + channel, sums);
        for (int32_t lane = 0; lane < 4; ++lane, ++channel) {
          const float sum = sums[lane] + ((const float *)biases)[channel];
          result[channel] = sum < p->low ? p->low : sum > p->high ? p->high : sum;
        }
      }
    }
  }
}
