/* Any convolution of int8 or uint8 values. */
#include "weighted/general_convolution.h"
#include "weighted/products_int8.h"

typedef snugfit_general_convolution snugfit_general_convolution_int8_params;

SNUGFIT_KERNEL void snugfit_general_convolution_int8(const snugfit_general_convolution *p,
                                                     int32_t first, int32_t end, const void *input,
                                                     const void *weights, const void *biases,
                                                     const void *scales, void *output) {
  const snugfit_weigher weigher = snugfit_int8_weigher(&p->weighting, weights, biases, scales);
  snugfit_convolve_rows(p, &weigher, first, end, input, output);
}
