/* Any int8 convolution in portable C, four output channels at a time so that they share each
 * input. Weights: [group][block of up to 4 channels][row][column][depth][channel], and 3 spare. */
#include "filter.h"
#include "rescale.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_filter_axis vertical, horizontal;
  int32_t groups;
  int32_t depth, filters; /* input and output channels of one group */
  int32_t input_zero_point;
  int32_t scale_step; /* 1 for a scale per channel, 0 for one in all */
  snugfit_range range;
} snugfit_convolution_int8_params;

/* Adds one pixel's products with one block of weights to `sums`. A short block sums what follows
 * it in its spare lanes. */
static inline void snugfit_convolution_int8_block(const snugfit_convolution_int8_params *p,
                                                  snugfit_lines rows, snugfit_taps columns,
                                                  const int8_t *input, const int8_t *weights,
                                                  int32_t lanes, uint32_t sums[4]) {
  const int32_t zero_point = p->input_zero_point, depth = p->depth;
  for (int32_t row = rows.first; row < rows.end; ++row) {
    const int8_t *line = input + rows.offset;
    rows.offset = snugfit_next_line(rows);
    for (int32_t column = columns.first; column < columns.end; ++column) {
      const int32_t x = columns.origin + column * p->horizontal.dilation;
      const int8_t *value = line + x * p->groups * depth, *const last = value + depth;
      const int8_t *weight = weights + (row * p->horizontal.size + column) * depth * lanes;
      do {
        const int32_t centred = *value++ - zero_point;
        sums[0] += (uint32_t)(centred * weight[0]);
        sums[1] += (uint32_t)(centred * weight[1]);
        sums[2] += (uint32_t)(centred * weight[2]);
        sums[3] += (uint32_t)(centred * weight[3]);
        weight += lanes;
      } while (value != last);
    }
  }
}

SNUGFIT_KERNEL void snugfit_convolution_int8(const snugfit_convolution_int8_params *p,
                                             int32_t first, int32_t end, const void *input,
                                             const void *weights, const void *biases,
                                             const void *scales, void *output) {
  const int32_t filter_size = p->vertical.size * p->horizontal.size * p->depth;
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines rows = snugfit_lines_of(&p->vertical, p->input, y);
    int8_t *result = (int8_t *)output + snugfit_row(p->output, y);
    for (int32_t x = 0; x < p->horizontal.outputs; ++x) {
      const snugfit_taps columns = snugfit_taps_of(&p->horizontal, x);
      const int8_t *block = weights;
      int32_t channel = 0;
      for (int32_t group = 0; group < p->groups; ++group) {
        const int8_t *values = (const int8_t *)input + group * p->depth;
        for (int32_t left = p->filters; left > 0; left -= 4) {
          const int32_t lanes = left < 4 ? left : 4;
          uint32_t sums[4] = {0};
          snugfit_convolution_int8_block(p, rows, columns, values, block, lanes, sums);
          block += lanes * filter_size;
          for (int32_t lane = 0; lane < lanes; ++lane, ++channel) {
            const uint32_t sum = sums[lane] + ((const uint32_t *)biases)[channel];
            const snugfit_scale scale = ((const snugfit_scale *)scales)[channel * p->scale_step];
            *result++ = snugfit_rescaled(sum, scale, &p->range);
          }
        }
      }
    }
  }
}
