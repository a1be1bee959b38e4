/* An int8 convolution with one input channel per group, in portable C.
 * Weights: [channel][row][column]. */
#include "filter.h"
#include "rescale.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_filter_axis vertical, horizontal;
  int32_t groups, filters; /* input channels, and output channels for each */
  int32_t input_zero_point;
  int32_t scale_step; /* 1 for a scale per channel, 0 for one in all */
  snugfit_range range;
} snugfit_depthwise_int8_params;

SNUGFIT_KERNEL void snugfit_depthwise_int8(const snugfit_depthwise_int8_params *p, int32_t first,
                                           int32_t end, const void *input, const void *weights,
                                           const void *biases, const void *scales, void *output) {
  const int32_t width = p->horizontal.size, step = p->horizontal.dilation * p->groups;
  for (int32_t y = first; y < end; ++y) {
    const snugfit_taps rows = snugfit_taps_of(&p->vertical, y);
    int8_t *result = (int8_t *)output + snugfit_row(p->output, y);
    for (int32_t x = 0; x < p->horizontal.outputs; ++x) {
      const snugfit_taps columns = snugfit_taps_of(&p->horizontal, x);
      for (int32_t channel = 0; channel < p->groups * p->filters; ++channel) {
        const int8_t *filter = (const int8_t *)weights + channel * p->vertical.size * width;
        const int32_t start = columns.origin * p->groups + channel / p->filters;
        uint32_t sum = ((const uint32_t *)biases)[channel];
        for (int32_t row = rows.first; row < rows.end; ++row) {
          const int32_t line = snugfit_row(p->input, rows.origin + row * p->vertical.dilation);
          for (int32_t column = columns.first; column < columns.end; ++column) {
            const int32_t value = ((const int8_t *)input)[line + start + column * step];
            sum += (uint32_t)((value - p->input_zero_point) * filter[row * width + column]);
          }
        }
        const snugfit_scale scale = ((const snugfit_scale *)scales)[channel * p->scale_step];
        *result++ = snugfit_rescaled(sum, scale, &p->range);
      }
    }
  }
}
