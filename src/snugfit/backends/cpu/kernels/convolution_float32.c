/* Any float convolution, four output channels at a time so that they share each input.
 * Weights: [group][block of 4 channels][row][column][depth][4]. */
#include "filter.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_filter_axis vertical, horizontal;
  int32_t groups;
  int32_t depth, filters; /* input and output channels of one group */
  float low, high;
} snugfit_convolution_float32_params;

/* Adds one pixel's products with one block of weights to `sums`. */
static inline void snugfit_convolution_float32_block(const snugfit_convolution_float32_params *p,
                                                     snugfit_taps rows, snugfit_taps columns,
                                                     const float *input, const float *weights,
                                                     float sums[4]) {
  const int32_t depth = p->depth;
  for (int32_t row = rows.first; row < rows.end; ++row) {
    const float *line = input + snugfit_row(p->input, rows.origin + row * p->vertical.dilation) / 4;
    for (int32_t column = columns.first; column < columns.end; ++column) {
      const int32_t x = columns.origin + column * p->horizontal.dilation;
      const float *value = line + x * p->groups * depth, *const last = value + depth;
      const float *weight = weights + (row * p->horizontal.size + column) * depth * 4;
      do {
        sums[0] += *value * weight[0];
        sums[1] += *value * weight[1];
        sums[2] += *value * weight[2];
        sums[3] += *value * weight[3];
        weight += 4;
      } while (++value != last);
    }
  }
}

SNUGFIT_KERNEL void snugfit_convolution_float32(const snugfit_convolution_float32_params *p,
                                                int32_t first, int32_t end, const void *input,
                                                const void *weights, const void *biases,
                                                void *output) {
  const int32_t block_size = p->vertical.size * p->horizontal.size * p->depth * 4;
  for (int32_t y = first; y < end; ++y) {
    const snugfit_taps rows = snugfit_taps_of(&p->vertical, y);
    float *result = (float *)output + snugfit_row(p->output, y) / 4;
    for (int32_t x = 0; x < p->horizontal.outputs; ++x) {
      const snugfit_taps columns = snugfit_taps_of(&p->horizontal, x);
      const float *block = weights, *bias = biases;
      for (int32_t group = 0; group < p->groups; ++group) {
        const float *values = (const float *)input + group * p->depth;
        for (int32_t left = p->filters; left > 0; left -= 4, block += block_size) {
          float sums[4] = {0};
          snugfit_convolution_float32_block(p, rows, columns, values, block, sums);
          for (int32_t lane = 0; lane < 4 && lane < left; ++lane) {
            const float sum = sums[lane] + *bias++;
            *result++ = sum < p->low ? p->low : sum > p->high ? p->high : sum;
          }
        }
      }
    }
  }
}
