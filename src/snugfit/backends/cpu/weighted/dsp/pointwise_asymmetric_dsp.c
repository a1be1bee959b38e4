/* An asymmetric fully connected layer for the DSP extension, with no scratch.
 *
 * `filters` holds, for each block of up to four channels: 4 biases, [word][channel] weights as in
 * pointwise.h, 4 zero points of a byte each, and the scales.
 */
#include "weighted/asymmetric.h"
#include "weighted/dsp/pointwise.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth, channels;
  int32_t is_unsigned, rounds_once;
  snugfit_range range;
} snugfit_pointwise_asymmetric_dsp_params;

SNUGFIT_INLINED uint32_t snugfit_dsp_subtract_word(int is_unsigned, uint32_t total, uint32_t word) {
  total = snugfit_add_products(total, snugfit_even_inputs(is_unsigned, word), 0xFFFFFFFFu);
  return snugfit_add_products(total, snugfit_odd_inputs(is_unsigned, word), 0xFFFFFFFFu);
}

SNUGFIT_INLINED void snugfit_dsp_asymmetric_vector(int is_unsigned,
                                                   const snugfit_pointwise_asymmetric_dsp_params *p,
                                                   const int8_t *values, snugfit_dsp_word *filters,
                                                   int8_t *results) {
  const int32_t depth = p->depth;
  const uint32_t head = snugfit_dsp_head(values, depth);
  uint32_t last = snugfit_dsp_subtract_word(is_unsigned, 0, head);
  for (int32_t at = depth & 3; at < depth; at += 4) {
    last = snugfit_dsp_subtract_word(is_unsigned, last, snugfit_four_inputs(values + at));
  }
  for (int32_t left = p->channels; left > 0; left -= 4, filters += 1 + SNUGFIT_DSP_SCALES_WORDS) {
    uint32_t sums[4];
    filters =
        left >= 4
            ? snugfit_dsp_unfused_block(is_unsigned, 4, values, depth, head, filters, sums)
            : snugfit_dsp_unfused_block(is_unsigned, left, values, depth, head, filters, sums);
    const uint32_t spilled[4] = {sums[0], sums[1], sums[2], sums[3]};
    const snugfit_range range = p->range;
    uint32_t zero_points = filters[0], shifts = filters[5];
    for (int32_t lane = 0; lane < 4 && lane < left; ++lane, zero_points >>= 8, shifts >>= 8) {
      const uint32_t sum = spilled[lane] + last * (uint32_t)(int8_t)zero_points;
      const snugfit_scale scale = {(int32_t)filters[1 + lane], (int8_t)shifts};
      *results++ = snugfit_rescaled_by(p->rounds_once, sum, scale, &range);
    }
  }
}

SNUGFIT_KERNEL void snugfit_pointwise_asymmetric_dsp(
    const snugfit_pointwise_asymmetric_dsp_params *p, int32_t first, int32_t end, const void *input,
    const void *filters, void *output) {
  for (int32_t y = first; y < end; ++y) {
    const int8_t *values = snugfit_read_row(input, p->input, y);
    int8_t *const row = snugfit_write_row(output, p->output, y);
    for (int32_t at = 0; at < p->output.bytes; at += p->channels, values += p->depth) {
      if (p->is_unsigned) {
        snugfit_dsp_asymmetric_vector(1, p, values, filters, row + at);
      } else {
        snugfit_dsp_asymmetric_vector(0, p, values, filters, row + at);
      }
    }
  }
}
