/* Products of float32 matrices. */
#include "weighted/matrix_product.h"
#include "weighted/products_float32.h"

typedef snugfit_matrix_product snugfit_matrix_product_float32_params;

SNUGFIT_KERNEL void snugfit_matrix_product_float32(const snugfit_matrix_product *p, int32_t first,
                                                   int32_t end, const void *input,
                                                   const void *weights, const void *biases,
                                                   const void *scales, void *output) {
  const snugfit_weigher weigher = snugfit_float32_weigher(&p->weighting, weights, biases, scales);
  snugfit_multiply_matrices(p, &weigher, first, end, input, output);
}
