/* A depthwise convolution for the DSP extension that has uint8 values, or many taps. */
#include "weighted/dsp/taps.h"

typedef snugfit_dsp_depthwise_params snugfit_depthwise_any_dsp_params;

SNUGFIT_KERNEL void snugfit_depthwise_any_dsp(const snugfit_depthwise_any_dsp_params *p,
                                              int32_t first, int32_t end, const void *input,
                                              const void *filters, const void *padding,
                                              void *output) {
  const int8_t *taps[SNUGFIT_MAX_ANY_TAPS];
  snugfit_dsp_depthwise_rows(p->is_unsigned, taps, p, first, end, input, filters, padding, output);
}
