/* Any convolution of float32 values. */
#include "weighted/general_convolution.h"
#include "weighted/products_float32.h"

typedef snugfit_general_convolution snugfit_general_convolution_float32_params;

SNUGFIT_KERNEL void snugfit_general_convolution_float32(const snugfit_general_convolution *p,
                                                        int32_t first, int32_t end,
                                                        const void *input, const void *weights,
                                                        const void *biases, const void *scales,
                                                        void *output) {
  const snugfit_weigher weigher = snugfit_float32_weigher(&p->weighting, weights, biases, scales);
  snugfit_convolve_rows(p, &weigher, first, end, input, output);
}
