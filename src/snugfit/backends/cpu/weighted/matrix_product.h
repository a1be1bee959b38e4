/* Products of matrices, either of which may be transposed or broadcast. */
#ifndef SNUGFIT_MATRIX_PRODUCT_H
#define SNUGFIT_MATRIX_PRODUCT_H

#include "common/nest.h"
#include "weighted/products.h"

typedef struct {
  snugfit_rows input, weights, output;
  snugfit_nest nest; /* in elements; a line is one row of a result matrix */
  snugfit_pairing pairing;
  snugfit_weighting weighting;
} snugfit_matrix_product;

static inline void snugfit_multiply_matrices(const snugfit_matrix_product *p,
                                             const snugfit_layer *layer, int32_t first, int32_t end,
                                             const uint8_t *input, uint8_t *output) {
  const int32_t columns = p->nest.axes[0].count, result_size = p->weighting.result_size;
  for (int32_t y = first; y < end; ++y) {
    const uint8_t *values = input + snugfit_row(p->input, y);
    const int32_t weight = snugfit_row(p->weights, y) / p->weighting.weight_size;
    uint8_t *results = output + snugfit_row(p->output, y);
    for (int32_t number = 0; number < p->nest.lines; ++number, results += columns * result_size) {
      const snugfit_line line = snugfit_find_line(&p->nest, number);
      snugfit_weigh_channels(layer, p->pairing, columns,
                             values + line.offsets[0] * p->weighting.value_size,
                             weight + line.offsets[1], results, result_size);
    }
  }
}

/* Defines the kernel `name`, for `numbers` as SNUGFIT_LAYER takes them. */
#define SNUGFIT_MATRIX_PRODUCT_KERNEL(name, numbers)                                              \
  typedef snugfit_matrix_product name##_params;                                                   \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           const void *weights, const void *biases, const void *scales,           \
                           void *output) {                                                        \
    const snugfit_layer layer = SNUGFIT_LAYER(numbers, &p->weighting, weights, biases, scales);   \
    snugfit_multiply_matrices(p, &layer, first, end, input, output);                              \
  }

#endif
