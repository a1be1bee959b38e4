/* A float convolution with one input channel per group. Weights: [channel][row][column]. */
#include "filter.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_filter_axis vertical, horizontal;
  int32_t groups, filters; /* input channels, and output channels for each */
  float low, high;
} snugfit_depthwise_float32_params;

SNUGFIT_KERNEL void snugfit_depthwise_float32(const snugfit_depthwise_float32_params *p,
                                              int32_t first, int32_t end, const void *input,
                                              const void *weights, const void *biases,
                                              void *output) {
  const int32_t width = p->horizontal.size, step = p->horizontal.dilation * p->groups;
  for (int32_t y = first; y < end; ++y) {
    const snugfit_taps rows = snugfit_taps_of(&p->vertical, y);
    float *result = (float *)output + snugfit_row(p->output, y) / 4;
    for (int32_t x = 0; x < p->horizontal.outputs; ++x) {
      const snugfit_taps columns = snugfit_taps_of(&p->horizontal, x);
      for (int32_t channel = 0; channel < p->groups * p->filters; ++channel) {
        const float *filter = (const float *)weights + channel * p->vertical.size * width;
        const int32_t start = columns.origin * p->groups + channel / p->filters;
        float sum = 0;
        for (int32_t row = rows.first; row < rows.end; ++row) {
          const int32_t line = snugfit_row(p->input, rows.origin + row * p->vertical.dilation) / 4;
          for (int32_t column = columns.first; column < columns.end; ++column) {
            const float value = ((const float *)input)[line + start + column * step];
            sum += value * filter[row * width + column];
          }
        }
        sum += ((const float *)biases)[channel];
        *result++ = sum < p->low ? p->low : sum > p->high ? p->high : sum;
      }
    }
  }
}
