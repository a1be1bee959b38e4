/* Any convolution, transposed ones too. Weights: [output channel][row][column][depth]. */
#ifndef SNUGFIT_GENERAL_CONVOLUTION_H
#define SNUGFIT_GENERAL_CONVOLUTION_H

#include "weighted/filter.h"
#include "weighted/general/products.h"

/* The filter slides over an input whose elements lie `spread` apart, with nothing between them.
 * Taps that meet an element are `tap_step` apart, and those elements `input_step`. */
typedef struct {
  snugfit_filter_axis filter;
  int32_t spread, tap_step, input_step;
} snugfit_spread_axis;

typedef struct {
  snugfit_rows input, output;
  snugfit_spread_axis vertical, horizontal;
  int32_t groups;
  int32_t depth, filters; /* input and output channels of one group */
  int32_t joined;         /* the pairing runs along a whole row of the filter, not just one tap */
  snugfit_pairing pairing;
  snugfit_weighting weighting;
} snugfit_general_convolution;

/* For one output, `count` taps meet the input. The first is `tap`, on element `input`. */
typedef struct {
  int32_t tap, input, count;
} snugfit_contacts;

static inline snugfit_contacts snugfit_contacts_of(const snugfit_spread_axis *axis,
                                                   int32_t output) {
  const snugfit_filter_axis *filter = &axis->filter;
  snugfit_contacts contacts = {0, 0, 0};
  for (int32_t tap = filter->size - 1; tap >= 0; --tap) {
    const int32_t place = output * filter->stride + tap * filter->dilation - filter->pad;
    if (place >= 0 && place % axis->spread == 0 && place / axis->spread < filter->inputs) {
      contacts = (snugfit_contacts){tap, place / axis->spread, contacts.count + 1};
    }
  }
  return contacts;
}

/* All channels of one output pixel. A block's lanes stay within one group, unless each group has
 * a single filter. */
static inline void snugfit_convolve_pixel(const snugfit_general_convolution *p,
                                          const snugfit_layer *layer, snugfit_contacts rows,
                                          snugfit_contacts columns, const uint8_t *input,
                                          uint8_t *results) {
  const int32_t channels = p->groups * p->filters, depth = p->depth;
  const int32_t runs = p->joined && columns.count ? 1 : columns.count;
  snugfit_pairing pairing = p->pairing;
  pairing.count = p->joined ? columns.count * depth : depth;
  for (int32_t channel = 0; channel < channels;) {
    const int32_t left = p->filters == 1 ? channels - channel : p->filters - channel % p->filters;
    pairing.lanes = left < SNUGFIT_LANES ? left : SNUGFIT_LANES;
    snugfit_weighted_sum sums[SNUGFIT_LANES];
    snugfit_clear_sums(sums);
    for (int32_t row = 0; row < rows.count; ++row) {
      const uint8_t *line =
          input + snugfit_row(p->input, rows.input + row * p->vertical.input_step);
      const int32_t filter_row =
          channel * p->vertical.filter.size + rows.tap + row * p->vertical.tap_step;
      for (int32_t run = 0; run < runs; ++run) {
        const int32_t x = columns.input + run * p->horizontal.input_step;
        const int32_t tap =
            filter_row * p->horizontal.filter.size + columns.tap + run * p->horizontal.tap_step;
        const int32_t value = (x * p->groups + channel / p->filters) * depth;
        layer->multiply(layer, &pairing, line + value * p->weighting.value_size, tap * depth, sums);
      }
    }
    for (int32_t lane = 0; lane < pairing.lanes; ++lane, ++channel) {
      layer->finish(layer, &sums[lane], channel, results + channel * p->weighting.result_size);
    }
  }
}

static inline void snugfit_convolve_rows(const snugfit_general_convolution *p,
                                         const snugfit_layer *layer, int32_t first, int32_t end,
                                         const uint8_t *input, uint8_t *output) {
  for (int32_t y = first; y < end; ++y) {
    const snugfit_contacts rows = snugfit_contacts_of(&p->vertical, y);
    uint8_t *results = output + snugfit_row(p->output, y);
    for (int32_t x = 0; x < p->horizontal.filter.outputs; ++x) {
      snugfit_convolve_pixel(p, layer, rows, snugfit_contacts_of(&p->horizontal, x), input,
                             results);
      results += p->groups * p->filters * p->weighting.result_size;
    }
  }
}

/* Defines the kernel `name`, for `numbers` as SNUGFIT_LAYER takes them. */
#define SNUGFIT_GENERAL_CONVOLUTION_KERNEL(name, numbers)                                         \
  typedef snugfit_general_convolution name##_params;                                              \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           const void *weights, const void *biases, const void *scales,           \
                           void *output) {                                                        \
    const snugfit_layer layer = SNUGFIT_LAYER(numbers, &p->weighting, weights, biases, scales);   \
    snugfit_convolve_rows(p, &layer, first, end, input, output);                                  \
  }

#endif
