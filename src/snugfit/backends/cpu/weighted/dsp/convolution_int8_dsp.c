/* An int8 convolution for the DSP extension, in fused pairs. */
#include "weighted/dsp/fused.h"

typedef snugfit_dsp_convolution snugfit_convolution_int8_dsp_params;

SNUGFIT_KERNEL void snugfit_convolution_int8_dsp(const snugfit_convolution_int8_dsp_params *p,
                                                 int32_t first, int32_t end, const void *input,
                                                 const void *filters, void *patches, void *output) {
  snugfit_dsp_convolve(p, first, end, input, filters, patches, output, snugfit_dsp_fused_tile(p),
                       snugfit_dsp_fused_one);
}
