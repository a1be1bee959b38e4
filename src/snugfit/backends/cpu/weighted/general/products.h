/* Weighted sums of any number type, on weights in the model's own layout.
 *
 * A kernel decides which values meet which weights. A products_*.h file supplies the two functions
 * that know the types: one adds up products, and the other turns a sum into a result.
 */
#ifndef SNUGFIT_PRODUCTS_H
#define SNUGFIT_PRODUCTS_H

#include "common/inlining.h"
#include "common/rescale.h"

#define SNUGFIT_LANES 4 /* sums that are made together */

typedef struct {
  int32_t value_size, weight_size, result_size; /* in bytes */
  int32_t unsigned_values, unsigned_weights;
  int32_t value_zero_point;
  int32_t wide_biases; /* int64 */
  int32_t wide_sums;   /* of bytes, whose weights are then int8 with no zero point */
  int32_t rounds_once; /* where a 32-bit sum is scaled */
  int32_t bias_step;   /* 1 for a bias per channel, 0 for one in all */
  int32_t scale_run;   /* how many neighbouring channels share each scale */
  snugfit_range range; /* of integer results */
  float low, high;     /* of real ones */
} snugfit_weighting;

typedef struct {
  int32_t multiplier, shift, zero_point;
} snugfit_weight_scale;

/* Zeroing the first member zeroes each. */
typedef union {
  int64_t wide;
  struct {
    uint32_t products, values; /* the latter, to correct for the weights' zero point */
  } narrow;
  float real;
} snugfit_weighted_sum;

/* An initializer would be a call of memset. */
SNUGFIT_INLINED void snugfit_clear_sums(snugfit_weighted_sum sums[SNUGFIT_LANES]) {
  sums[0].wide = sums[1].wide = sums[2].wide = sums[3].wide = 0;
}

/* Lane j sums, for i below `count`, the value at i * value_step + j * value_lane times the weight
 * at i * weight_step + j * weight_lane. Distances are in elements. */
typedef struct {
  int32_t count, value_step, weight_step;
  int32_t lanes, value_lane, weight_lane;
} snugfit_pairing;

/* A weighted layer's constants, with the two functions for its number types. */
typedef struct snugfit_layer {
  const snugfit_weighting *weighting;
  const void *weights, *biases, *scales;
  /* Adds to the lanes' sums, and may spoil the others. `weight` is the index of the first. */
  void (*multiply)(const struct snugfit_layer *layer, const snugfit_pairing *pairing,
                   const void *values, int32_t weight, snugfit_weighted_sum sums[SNUGFIT_LANES]);
  void (*finish)(const struct snugfit_layer *layer, const snugfit_weighted_sum *sum,
                 int32_t channel, void *result);
} snugfit_layer;

/* The layer whose functions are `numbers`_products and `numbers`_result. */
#define SNUGFIT_LAYER(numbers, weighting, weights, biases, scales) \
  ((snugfit_layer){weighting, weights, biases, scales, numbers##_products, numbers##_result})

/* Whether one loop for all lanes can load each value once. */
static inline int snugfit_shares_values(const snugfit_pairing *pairing) {
  return pairing->value_lane == 0 && pairing->lanes > 1;
}

/* Where a lane's weights start. A spare lane repeats the first, to stay inside the weights. */
static inline int32_t snugfit_lane_start(const snugfit_pairing *pairing, int32_t lane) {
  return lane < pairing->lanes ? lane * pairing->weight_lane : 0;
}

/* The adjacent results of sums that each lie in one run. Lane j is channel `first` + j, however
 * many lanes there are. */
static inline void snugfit_weigh_channels(const snugfit_layer *layer, snugfit_pairing pairing,
                                          int32_t first, const uint8_t *values, uint8_t *results) {
  const int32_t value_lane = pairing.value_lane * layer->weighting->value_size;
  const int32_t size = layer->weighting->result_size;
  for (int32_t channel = first, end = first + pairing.lanes; channel < end;) {
    snugfit_weighted_sum sums[SNUGFIT_LANES];
    snugfit_clear_sums(sums);
    pairing.lanes = end - channel < SNUGFIT_LANES ? end - channel : SNUGFIT_LANES;
    layer->multiply(layer, &pairing, values + (channel - first) * value_lane,
                    channel * pairing.weight_lane, sums);
    for (int32_t lane = 0; lane < pairing.lanes; ++lane, ++channel, results += size) {
      layer->finish(layer, &sums[lane], channel, results);
    }
  }
}

static inline void snugfit_store_sized(int32_t size, int32_t stored, void *result) {
  if (size == 1) {
    *(uint8_t *)result = (uint8_t)stored;
  } else {
    *(int16_t *)result = (int16_t)stored;
  }
}

static inline void snugfit_store_result(const snugfit_weighting *weighting, int32_t steps,
                                        void *result) {
  const snugfit_range *range = &weighting->range;
  const int32_t stored = snugfit_clamp(steps, range->low, range->high) + range->zero_point;
  snugfit_store_sized(weighting->result_size, stored, result);
}

#endif
