/* A depthwise int8 convolution in portable C, four channels at a time. The last block ends with the
 * last channel, so it may repeat some of the block before. Weights: [row][column][channel]. */
#include "common/rescale.h"
#include "weighted/filter.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_filter_axis vertical, horizontal;
  int32_t channels;
  int32_t input_zero_point;
  int32_t scale_step; /* 1 for a scale per channel, 0 for one in all */
  snugfit_range range;
} snugfit_depthwise_int8_params;

/* Adds one pixel's products to the sums of the four channels that `input` and `weights` begin at.
 */
static inline void snugfit_depthwise_int8_block(const snugfit_depthwise_int8_params *p,
                                                snugfit_lines rows, snugfit_taps columns,
                                                const int8_t *input, const int8_t *weights,
                                                uint32_t sums[4]) {
  const int32_t channels = p->channels, zero_point = p->input_zero_point;
  for (int32_t row = rows.first; row < rows.end; ++row) {
    const int8_t *line = input + rows.offset;
    rows.offset = snugfit_next_line(rows);
    for (int32_t column = columns.first; column < columns.end; ++column) {
      const int8_t *value = line + (columns.origin + column * p->horizontal.dilation) * channels;
      const int8_t *weight = weights + (row * p->horizontal.size + column) * channels;
      sums[0] += (uint32_t)((value[0] - zero_point) * weight[0]);
      sums[1] += (uint32_t)((value[1] - zero_point) * weight[1]);
      sums[2] += (uint32_t)((value[2] - zero_point) * weight[2]);
      sums[3] += (uint32_t)((value[3] - zero_point) * weight[3]);
    }
  }
}

SNUGFIT_KERNEL void snugfit_depthwise_int8(const snugfit_depthwise_int8_params *p, int32_t first,
                                           int32_t end, const void *input, const void *weights,
                                           const void *biases, const void *scales, void *output) {
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines rows = snugfit_lines_of(&p->vertical, p->input, y);
    int8_t *result = (int8_t *)output + snugfit_row(p->output, y);
    for (int32_t x = 0; x < p->horizontal.outputs; ++x, result += p->channels) {
      const snugfit_taps columns = snugfit_taps_of(&p->horizontal, x);
      for (int32_t channel = 0; channel < p->channels;) {
        if (channel > p->channels - 4) channel = p->channels - 4;
        uint32_t sums[4] = {0};
        snugfit_depthwise_int8_block(p, rows, columns, (const int8_t *)input + channel,
                                     (const int8_t *)weights + channel, sums);
        for (int32_t lane = 0; lane < 4; ++lane, ++channel) {
          const uint32_t sum = sums[lane] + ((const uint32_t *)biases)[channel];
          const snugfit_scale scale = ((const snugfit_scale *)scales)[channel * p->scale_step];
          result[channel] = snugfit_rescaled(sum, scale, &p->range);
        }
      }
    }
  }
}
