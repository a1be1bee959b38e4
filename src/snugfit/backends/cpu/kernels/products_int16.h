/* Weighted sums of int16 values with int8 or int16 weights, neither with a zero point. */
#ifndef SNUGFIT_PRODUCTS_INT16_H
#define SNUGFIT_PRODUCTS_INT16_H

#include "products.h"
#include "vector_products_int16.h"

SNUGFIT_INLINED int64_t snugfit_widened_weight(int size, const void *weights, int32_t i) {
  return size == 1 ? ((const int8_t *)weights)[i] : ((const int16_t *)weights)[i];
}

SNUGFIT_INLINED void snugfit_int16_products_of(int weight_size, const snugfit_pairing *pairing,
                                               const int16_t *values, const void *weights,
                                               int32_t weight, snugfit_weighted_sum *sums) {
  const int32_t value_step = pairing->value_step, weight_step = pairing->weight_step;
  if (weight_size == 1 && snugfit_shares_values(pairing)) {
    const int32_t second = snugfit_lane_start(pairing, 1), third = snugfit_lane_start(pairing, 2),
                  fourth = snugfit_lane_start(pairing, 3);
    const int8_t *bytes = weights;
    for (int32_t left = pairing->count, v = 0, w = weight; left > 0; left -= 256) {
      int32_t part[4] = {0, 0, 0, 0}; /* hold 256 products of up to 2^22 */
      int32_t n = left < 256 ? left : 256;
      if (value_step == 1 && weight_step == 1) {
        const int8_t *const runs[4] = {bytes + w, bytes + w + second, bytes + w + third,
                                       bytes + w + fourth};
        const int32_t done = snugfit_add_int16_vectors(values + v, n, runs, part);
        n -= done, v += done, w += done;
      }
      for (; n--; v += value_step, w += weight_step) {
        part[0] += values[v] * bytes[w];
        part[1] += values[v] * bytes[w + second];
        part[2] += values[v] * bytes[w + third];
        part[3] += values[v] * bytes[w + fourth];
      }
      sums[0].wide += part[0], sums[1].wide += part[1];
      sums[2].wide += part[2], sums[3].wide += part[3];
    }
    return;
  }
  for (int32_t lane = 0; lane < pairing->lanes; ++lane) {
    int32_t v = lane * pairing->value_lane, w = weight + lane * pairing->weight_lane;
    int64_t sum = sums[lane].wide;
    for (int32_t n = pairing->count; n--; v += value_step, w += weight_step) {
      sum += values[v] * snugfit_widened_weight(weight_size, weights, w);
    }
    sums[lane].wide = sum;
  }
}

static inline void snugfit_int16_products(const snugfit_weigher *weigher,
                                          const snugfit_pairing *pairing, const void *values,
                                          int32_t weight,
                                          snugfit_weighted_sum sums[SNUGFIT_LANES]) {
  if (weigher->weighting->weight_size == 1) {
    snugfit_int16_products_of(1, pairing, values, weigher->weights, weight, sums);
  } else {
    snugfit_int16_products_of(2, pairing, values, weigher->weights, weight, sums);
  }
}

/* TFLite Micro scales a 64-bit sum by the multiplier's top 15 bits, and rounds once. */
static inline int32_t snugfit_scale_wide_sum(uint64_t sum, const snugfit_weight_scale *scale) {
  const uint32_t top = ((uint32_t)scale->multiplier + 0x8000) >> 16;
  const int32_t shift = 15 - scale->shift;
  const uint64_t half = (uint64_t)1 << (shift - 1);
  return (int32_t)((int64_t)(sum * (top < 0x7FFF ? top : 0x7FFF) + half) >> shift);
}

/* The sum is as wide as the bias. */
static inline void snugfit_int16_result(const snugfit_weigher *weigher,
                                        const snugfit_weighted_sum *sum, int32_t channel,
                                        void *result) {
  const snugfit_weighting *weighting = weigher->weighting;
  const snugfit_weight_scale *scale =
      (const snugfit_weight_scale *)weigher->scales + channel / weighting->scale_run;
  const int32_t bias = channel * weighting->bias_step;
  int32_t steps;
  if (weighting->wide_biases) {
    const uint64_t total = (uint64_t)sum->wide + ((const uint64_t *)weigher->biases)[bias];
    steps = snugfit_scale_wide_sum(total, scale);
  } else {
    const uint32_t total = (uint32_t)sum->wide + ((const uint32_t *)weigher->biases)[bias];
    steps = snugfit_requantize((int32_t)total, scale->multiplier, scale->shift);
  }
  snugfit_store_result(weighting, steps, result);
}

static inline snugfit_weigher snugfit_int16_weigher(const snugfit_weighting *weighting,
                                                    const void *weights, const void *biases,
                                                    const void *scales) {
  return (snugfit_weigher){weighting,           weights, biases, scales, snugfit_int16_products,
                           snugfit_int16_result};
}

#endif
