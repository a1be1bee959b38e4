/* An SVDF layer: each filter's newest feature joins its history, and a unit weighs the histories
 * of its filters, which lie together. */
#ifndef SNUGFIT_SVDF_H
#define SNUGFIT_SVDF_H

#include "weighted/products.h"

typedef struct {
  snugfit_rows input, history, output; /* a row for each member of the batch */
  int32_t depth, memory, rank, units;
  snugfit_weighting feature, time;
} snugfit_svdf;

static inline void snugfit_svdf_rows(const snugfit_svdf *p, const snugfit_layer *feature,
                                     const snugfit_layer *timing, int32_t first, int32_t end,
                                     const uint8_t *input, uint8_t *history, uint8_t *output) {
  const int32_t size = p->feature.result_size, span = p->rank * p->memory;
  for (int32_t y = first; y < end; ++y) {
    uint8_t *past = history + snugfit_row(p->history, y);
    /* A filter's oldest entry lands where the one before it gets its newest. */
    memmove(past, past + size, (size_t)(p->history.bytes - size));
    snugfit_weigh_channels(feature, (snugfit_pairing){p->depth, 1, 1, 0, 0, p->depth},
                           p->units * p->rank, input + snugfit_row(p->input, y), 0,
                           past + (p->memory - 1) * size, p->memory * size);
    snugfit_weigh_channels(timing, (snugfit_pairing){span, 1, 1, 0, span, span}, p->units, past, 0,
                           output + snugfit_row(p->output, y), p->time.result_size);
  }
}

/* Defines the kernel `name`, for its two layers' numbers as SNUGFIT_LAYER takes them. */
#define SNUGFIT_SVDF_KERNEL(name, feature_numbers, time_numbers)                                  \
  typedef snugfit_svdf name##_params;                                                             \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           const void *feature_weights, const void *feature_biases,               \
                           const void *feature_scales, const void *time_weights,                  \
                           const void *time_biases, const void *time_scales, void *history,       \
                           void *output) {                                                        \
    const snugfit_layer feature = SNUGFIT_LAYER(feature_numbers, &p->feature, feature_weights,    \
                                                feature_biases, feature_scales);                  \
    const snugfit_layer timing =                                                                  \
        SNUGFIT_LAYER(time_numbers, &p->time, time_weights, time_biases, time_scales);            \
    snugfit_svdf_rows(p, &feature, &timing, first, end, input, history, output);                  \
  }

#endif
