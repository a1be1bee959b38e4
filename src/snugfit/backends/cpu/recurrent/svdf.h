/* An SVDF layer: each filter's newest feature joins its history, and a unit weighs the histories
 * of its filters, which lie together. */
#ifndef SNUGFIT_SVDF_H
#define SNUGFIT_SVDF_H

#include "recurrent/blocks.h"

typedef struct {
  snugfit_rows input, history, output; /* a row for each member of the batch */
  int32_t memory, filters, units;
  snugfit_block_weighting feature, time;
} snugfit_svdf;

/* Moves `count` bytes down by `size`. The C library's memmove would take them one by one. */
SNUGFIT_INLINED void snugfit_age(int8_t *bytes, int32_t size, int32_t count) {
  enum { LANES = SNUGFIT_S8_LANES };
  const snugfit_s8_mask all = snugfit_first_s8(LANES);
  for (; LANES > 1 && count >= 4 * LANES; count -= 4 * LANES, bytes += 4 * LANES) {
    const int8_t *const from = bytes + size;
    const snugfit_s8v a = snugfit_load_s8(from, all), b = snugfit_load_s8(from + LANES, all);
    const snugfit_s8v c = snugfit_load_s8(from + 2 * LANES, all);
    const snugfit_s8v d = snugfit_load_s8(from + 3 * LANES, all);
    snugfit_store_s8(bytes, a, all), snugfit_store_s8(bytes + LANES, b, all);
    snugfit_store_s8(bytes + 2 * LANES, c, all), snugfit_store_s8(bytes + 3 * LANES, d, all);
  }
  if (LANES == 1) {
    memmove(bytes, bytes + size, (size_t)count);
    return;
  }
  int32_t i = 0;
  for (; i + SNUGFIT_S8_FEWEST <= count; i += LANES) {
    const snugfit_s8_mask mask = snugfit_first_s8(count - i);
    snugfit_store_s8(bytes + i, snugfit_load_s8(bytes + i + size, mask), mask);
  }
  for (; i < count; ++i) bytes[i] = bytes[i + size];
}

/* A snugfit_weigh_block for the histories, of which each channel has its own. */
SNUGFIT_OUTLINED void snugfit_weigh_histories(const snugfit_block_layer *block, const void *values,
                                              int32_t channel, int32_t count, void *results) {
  const int32_t span = block->p->packing.depth;
  const snugfit_pairing pairing = {span, 1, 1, count, span, span};
  snugfit_weigh_channels(&block->layer, pairing, channel, values, results);
}

/* `features` is room for a block of the history's elements, which have `size` bytes. */
SNUGFIT_INLINED void snugfit_svdf_step(snugfit_weigh_block *weigh_features,
                                       snugfit_weigh_block *weigh_past, int32_t size,
                                       const snugfit_svdf *p, const snugfit_block_layer *feature,
                                       const snugfit_block_layer *timing, uint8_t *features,
                                       const void *values, uint8_t *past, uint8_t *results) {
  /* A filter's oldest entry lands where the one before it gets its newest. */
  snugfit_age((int8_t *)past, size, p->history.bytes - size);
  const int32_t step = p->memory * size, span = p->time.packing.depth * size;
  for (int32_t filter = 0; filter < p->filters; filter += SNUGFIT_BLOCK_UNITS) {
    const int32_t count = snugfit_smaller(p->filters - filter, SNUGFIT_BLOCK_UNITS);
    weigh_features(feature, values, filter, count, features);
    for (int32_t i = 0, at = (filter + 1) * step - size; i < count; ++i, at += step) {
      snugfit_move_piece(past + at, features + i * size, size);
    }
  }
  for (int32_t unit = 0; unit < p->units; unit += SNUGFIT_BLOCK_UNITS) {
    weigh_past(timing, past + unit * span, unit,
               snugfit_smaller(p->units - unit, SNUGFIT_BLOCK_UNITS),
               results + unit * p->time.weighting.result_size);
  }
}

/* Defines the kernel `name`, whose history is of `Type`. Each of its two layers has its numbers as
 * SNUGFIT_LAYER takes them, and a snugfit_weigh_block. That of the histories may write only `count`
 * results. */
#define SNUGFIT_SVDF_KERNEL(name, Type, feature_numbers, weigh_features, time_numbers, weigh_past) \
  typedef snugfit_svdf name##_params;                                                              \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input,  \
                           const void *feature_weights, const void *feature_biases,                \
                           const void *feature_scales, const void *time_weights,                   \
                           const void *time_biases, const void *time_scales, void *history,        \
                           void *output) {                                                         \
    const snugfit_block_layer feature = SNUGFIT_BLOCK_LAYER(                                       \
        feature_numbers, &p->feature, feature_weights, feature_biases, feature_scales);            \
    const snugfit_block_layer timing =                                                             \
        SNUGFIT_BLOCK_LAYER(time_numbers, &p->time, time_weights, time_biases, time_scales);       \
    Type features[SNUGFIT_BLOCK_UNITS];                                                            \
    for (int32_t y = first; y < end; ++y) {                                                        \
      snugfit_svdf_step(weigh_features, weigh_past, (int32_t)sizeof(Type), p, &feature, &timing,   \
                        (uint8_t *)features, snugfit_read_row(input, p->input, y),                 \
                        snugfit_write_row(history, p->history, y),                                 \
                        snugfit_write_row(output, p->output, y));                                  \
    }                                                                                              \
  }

#endif
