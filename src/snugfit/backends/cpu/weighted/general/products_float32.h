/* Weighted sums of float32 values. Weights are float32, or int8 with a scale. */
#ifndef SNUGFIT_PRODUCTS_FLOAT32_H
#define SNUGFIT_PRODUCTS_FLOAT32_H

#include <math.h>

#include "common/real.h"
#include "weighted/general/products.h"

SNUGFIT_INLINED float snugfit_real_weight(int quantized, const void *weights, int32_t i) {
  return quantized ? (float)((const int8_t *)weights)[i] : ((const float *)weights)[i];
}

SNUGFIT_INLINED void snugfit_float32_products_of(int quantized, const snugfit_pairing *pairing,
                                                 const float *values, const void *weights,
                                                 int32_t weight, snugfit_weighted_sum *sums) {
  const int32_t value_step = pairing->value_step, weight_step = pairing->weight_step;
  if (snugfit_shares_values(pairing)) {
    const int32_t second = snugfit_lane_start(pairing, 1), third = snugfit_lane_start(pairing, 2),
                  fourth = snugfit_lane_start(pairing, 3);
    float a = sums[0].real, b = sums[1].real, c = sums[2].real, d = sums[3].real;
    for (int32_t n = pairing->count, v = 0, w = weight; n--; v += value_step, w += weight_step) {
      a += values[v] * snugfit_real_weight(quantized, weights, w);
      b += values[v] * snugfit_real_weight(quantized, weights, w + second);
      c += values[v] * snugfit_real_weight(quantized, weights, w + third);
      d += values[v] * snugfit_real_weight(quantized, weights, w + fourth);
    }
    sums[0].real = a, sums[1].real = b, sums[2].real = c, sums[3].real = d;
    return;
  }
  for (int32_t lane = 0; lane < pairing->lanes; ++lane) {
    int32_t v = lane * pairing->value_lane, w = weight + lane * pairing->weight_lane;
    float sum = sums[lane].real;
    for (int32_t n = pairing->count; n--; v += value_step, w += weight_step) {
      sum += values[v] * snugfit_real_weight(quantized, weights, w);
    }
    sums[lane].real = sum;
  }
}

static inline void snugfit_float32_products(const snugfit_layer *layer,
                                            const snugfit_pairing *pairing, const void *values,
                                            int32_t weight,
                                            snugfit_weighted_sum sums[SNUGFIT_LANES]) {
  if (layer->weighting->weight_size == 1) {
    snugfit_float32_products_of(1, pairing, values, layer->weights, weight, sums);
  } else {
    snugfit_float32_products_of(0, pairing, values, layer->weights, weight, sums);
  }
}

static inline void snugfit_float32_result(const snugfit_layer *layer,
                                          const snugfit_weighted_sum *sum, int32_t channel,
                                          void *result) {
  const snugfit_weighting *weighting = layer->weighting;
  const float scale = ((const float *)layer->scales)[channel / weighting->scale_run];
  const float bias = ((const float *)layer->biases)[channel * weighting->bias_step];
  *(float *)result = snugfit_limit_real(sum->real * scale + bias, weighting->low, weighting->high);
}

#endif
