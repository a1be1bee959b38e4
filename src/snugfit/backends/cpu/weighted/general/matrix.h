/* Any product of matrices, and any fully connected layer. */
#ifndef SNUGFIT_GENERAL_MATRIX_H
#define SNUGFIT_GENERAL_MATRIX_H

#include "weighted/matrices/matrix_product.h"

static inline void snugfit_weigh_vectors(const snugfit_matrix_product *p,
                                         const snugfit_factors *factors,
                                         const snugfit_layer *layer) {
  const int32_t size = p->weighting.result_size;
  for (int32_t n = 0; n < factors->vectors; ++n) {
    snugfit_weigh_channels(layer, p->pairing, 0,
                           (const uint8_t *)factors->values + n * factors->value_pitch,
                           (uint8_t *)factors->results + n * p->pairing.lanes * size);
  }
}

/* Defines the kernel `name`, for `numbers` as SNUGFIT_LAYER takes them. */
#define SNUGFIT_GENERAL_MATRIX_KERNEL(name, numbers)                                               \
  static void name##_once(const snugfit_matrix_product *p, const snugfit_factors *factors) {       \
    const snugfit_layer layer =                                                                    \
        SNUGFIT_LAYER(numbers, &p->weighting, factors->weights, factors->biases, factors->scales); \
    snugfit_weigh_vectors(p, factors, &layer);                                                     \
  }                                                                                                \
  SNUGFIT_MATRIX_PRODUCT_KERNEL(name, name##_once)

#endif
