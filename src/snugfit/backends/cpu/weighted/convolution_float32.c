/* Any float convolution, four output channels at a time so that they share each input.
 * Weights: [group][block of up to 4 channels][row][column][depth][channel], and a spare for each
 * lane that the last block lacks. */
#include "primitives/primitives.h"
#include "weighted/filter.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_filter_axis vertical, horizontal;
  int32_t groups;
  int32_t depth, filters;          /* input and output channels of one group */
  int32_t first_channel, channels; /* of the output, where a slice of one group computes fewer */
  float low, high;
} snugfit_convolution_float32_params;

/* Sums one pixel's products with one block of weights. A short block sums what follows
 * it in its spare lanes. */
static inline void snugfit_convolution_float32_block(const snugfit_convolution_float32_params *p,
                                                     snugfit_lines rows, snugfit_taps columns,
                                                     const float *input, const float *weights,
                                                     int32_t lanes, float sums[4]) {
  const int32_t depth = p->depth;
  snugfit_f32x4 running = snugfit_splat_f32x4(0);
  for (int32_t row = rows.first; row < rows.end; ++row) {
    const float *line = input + rows.offset / 4;
    rows.offset = snugfit_next_line(rows);
    for (int32_t column = columns.first; column < columns.end; ++column) {
      const int32_t x = columns.origin + column * p->horizontal.dilation;
      const float *value = line + x * p->groups * depth;
      const float *weight = weights + (row * p->horizontal.size + column) * depth * lanes;
      if (depth & 1) {
        running = snugfit_add_scaled_f32x4(running, snugfit_load_f32x4(weight), *value++);
        weight += lanes;
      }
      for (int32_t left = depth >> 1; left > 0; --left, value += 2, weight += 2 * lanes) {
        running = snugfit_add_scaled_f32x4(running, snugfit_load_f32x4(weight), value[0]);
        running = snugfit_add_scaled_f32x4(running, snugfit_load_f32x4(weight + lanes), value[1]);
      }
    }
  }
  snugfit_store_f32x4(sums, running);
}

SNUGFIT_KERNEL void snugfit_convolution_float32(const snugfit_convolution_float32_params *p,
                                                int32_t first, int32_t end, const void *input,
                                                const void *weights, const void *biases,
                                                void *output) {
  const int32_t filter_size = p->vertical.size * p->horizontal.size * p->depth;
  const float low = p->low, high = p->high;
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines rows = snugfit_lines_of(&p->vertical, p->input, y);
    float *const row = (float *)output + snugfit_row(p->output, y) / 4 + p->first_channel;
    for (int32_t x = 0; x < p->horizontal.outputs; ++x) {
      const snugfit_taps columns = snugfit_taps_of(&p->horizontal, x);
      const float *block = weights, *bias = (const float *)biases + p->first_channel;
      float *result = row + x * p->channels;
      for (int32_t group = 0; group < p->groups; ++group) {
        const float *values = (const float *)input + group * p->depth;
        for (int32_t left = p->filters; left > 0; left -= 4) {
          const int32_t lanes = left < 4 ? left : 4;
          float sums[4];
          snugfit_convolution_float32_block(p, rows, columns, values, block, lanes, sums);
          block += lanes * filter_size;
          const float *lane = sums;
          do {
            const float sum = *lane + *bias++;
            *result++ = sum < low ? low : sum > high ? high : sum;
          } while (++lane != sums + lanes);
        }
      }
    }
  }
}
