/* A depthwise convolution for Helium that is asymmetric, or has a multiplier or many taps. */
#include "weighted/helium/any_taps.h"
#include "weighted/helium/depthwise.h"

typedef snugfit_helium_depthwise snugfit_depthwise_any_helium_params;

SNUGFIT_KERNEL void snugfit_depthwise_any_helium(const snugfit_depthwise_any_helium_params *p,
                                                 int32_t first, int32_t end, const void *input,
                                                 const void *filters, const void *padding,
                                                 void *output) {
  const int8_t *taps[SNUGFIT_MAX_ANY_TAPS + 3];
  snugfit_helium_depthwise_rows(snugfit_helium_sum_any_taps, taps, p, first, end, input, filters,
                                padding, output);
}
