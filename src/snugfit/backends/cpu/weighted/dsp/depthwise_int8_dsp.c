/* A depthwise convolution of int8 values for the DSP extension. */
#include "weighted/dsp/taps.h"

typedef snugfit_dsp_depthwise_params snugfit_depthwise_int8_dsp_params;

SNUGFIT_KERNEL void snugfit_depthwise_int8_dsp(const snugfit_depthwise_int8_dsp_params *p,
                                               int32_t first, int32_t end, const void *input,
                                               const void *filters, const void *padding,
                                               void *output) {
  const int8_t *taps[SNUGFIT_MAX_TAPS];
  snugfit_dsp_depthwise_rows(0, taps, p, first, end, input, filters, padding, output);
}
