/* Any asymmetric convolution in portable C. */
#include "weighted/portable/convolution.h"

typedef snugfit_portable_convolution snugfit_convolution_asymmetric_params;

SNUGFIT_OUTLINED void snugfit_signed_group(const snugfit_portable_convolution *p,
                                           const snugfit_window_runs *window, const int8_t *input,
                                           const int8_t *block, const uint32_t *biases,
                                           const snugfit_scale *scales, int8_t *results) {
  snugfit_convolve_group(SNUGFIT_SIGNED_VALUES, p, window, input, block, biases, scales, results);
}

SNUGFIT_OUTLINED void snugfit_unsigned_group(const snugfit_portable_convolution *p,
                                             const snugfit_window_runs *window, const int8_t *input,
                                             const int8_t *block, const uint32_t *biases,
                                             const snugfit_scale *scales, int8_t *results) {
  snugfit_convolve_group(SNUGFIT_UNSIGNED_VALUES, p, window, input, block, biases, scales, results);
}

SNUGFIT_KERNEL void snugfit_convolution_asymmetric(const snugfit_convolution_asymmetric_params *p,
                                                   int32_t first, int32_t end, const void *input,
                                                   const void *weights, const void *biases,
                                                   const void *scales, void *output) {
  snugfit_portable_convolve(1, p->is_unsigned ? snugfit_unsigned_group : snugfit_signed_group, p,
                            first, end, input, weights, biases, scales, output);
}
