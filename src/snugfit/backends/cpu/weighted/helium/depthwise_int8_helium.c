/* A depthwise int8 convolution for Helium. */
#include "weighted/helium/depthwise.h"

typedef snugfit_helium_depthwise snugfit_depthwise_int8_helium_params;

SNUGFIT_KERNEL void snugfit_depthwise_int8_helium(const snugfit_depthwise_int8_helium_params *p,
                                                  int32_t first, int32_t end, const void *input,
                                                  const void *filters, const void *padding,
                                                  void *output) {
  const int8_t *taps[SNUGFIT_MAX_TAPS + 3];
  snugfit_helium_depthwise_rows(snugfit_helium_sum_taps, taps, p, first, end, input, filters,
                                padding, output);
}
