/* An asymmetric convolution for Helium. */
#include "weighted/helium/asymmetric.h"
#include "weighted/helium/convolution.h"

typedef snugfit_helium_convolution snugfit_convolution_asymmetric_helium_params;

SNUGFIT_KERNEL void snugfit_convolution_asymmetric_helium(
    const snugfit_convolution_asymmetric_helium_params *p, int32_t first, int32_t end,
    const void *input, const void *filters, void *patches, void *output) {
  snugfit_helium_convolve(snugfit_helium_multiply_asymmetric, p, first, end, input, filters,
                          patches, output);
}
