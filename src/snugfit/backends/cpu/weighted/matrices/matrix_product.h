/* The walk over a batch of matrix products, either side of which may be transposed or broadcast. */
#ifndef SNUGFIT_MATRIX_PRODUCT_H
#define SNUGFIT_MATRIX_PRODUCT_H

#include "common/nest.h"
#include "primitives/primitives.h"
#include "weighted/general/products.h"

typedef struct {
  snugfit_rows input, weights, output;
  snugfit_nest nest;       /* in bytes; a line is the vectors of values that meet one matrix */
  int32_t joined;          /* each row is one such vector, and all meet the same matrix */
  snugfit_pairing pairing; /* of one vector, with a lane for each column */
  snugfit_weighting weighting;
} snugfit_matrix_product;

/* One product. Its results are adjacent. */
typedef struct {
  const void *values, *weights, *biases, *scales;
  void *results;
  int32_t vectors, value_pitch; /* the latter in bytes */
} snugfit_factors;

SNUGFIT_INLINED void snugfit_multiply_matrices(
    void (*multiply)(const snugfit_matrix_product *, const snugfit_factors *),
    const snugfit_matrix_product *p, int32_t first, int32_t end, const uint8_t *input,
    const uint8_t *weights, const void *biases, const void *scales, uint8_t *output) {
  for (int32_t y = first, rows = 1; y < end; y += rows) {
    if (p->joined) { /* until a ring wraps */
      rows = snugfit_smaller(end - y, p->input.slots - y % p->input.slots);
      rows = snugfit_smaller(rows, p->output.slots - y % p->output.slots);
    }
    const int32_t vectors = rows * p->nest.axes[0].count;
    const int32_t size = vectors * p->pairing.lanes * p->weighting.result_size;
    for (int32_t number = 0; number < p->nest.lines; ++number) {
      const snugfit_line line = snugfit_find_line(&p->nest, number);
      const snugfit_factors factors = {
          .values = input + snugfit_row(p->input, y) + line.offsets[0],
          .weights = weights + snugfit_row(p->weights, y) + line.offsets[1],
          .biases = biases,
          .scales = scales,
          .results = output + snugfit_row(p->output, y) + number * size,
          .vectors = vectors,
          .value_pitch = p->nest.axes[0].steps[0],
      };
      multiply(p, &factors);
    }
  }
}

/* Defines the kernel `name`, which gives each product to the function `multiply`. */
#define SNUGFIT_MATRIX_PRODUCT_KERNEL(name, multiply)                                             \
  typedef snugfit_matrix_product name##_params;                                                   \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           const void *weights, const void *biases, const void *scales,           \
                           void *output) {                                                        \
    snugfit_multiply_matrices(multiply, p, first, end, input, weights, biases, scales, output);   \
  }

#endif
