/* A depthwise convolution in portable C that is asymmetric, with int16 weights. */
#include "weighted/portable/taps.h"

typedef snugfit_portable_taps snugfit_depthwise_any_taps_params;

SNUGFIT_OUTLINED void snugfit_signed_pass(const snugfit_portable_taps *p, const int8_t *const *taps,
                                          int32_t start, const int8_t *filters, int8_t *pixel) {
  snugfit_depthwise_pass(SNUGFIT_SIGNED_VALUES, p, taps, start, filters, pixel);
}

SNUGFIT_OUTLINED void snugfit_unsigned_pass(const snugfit_portable_taps *p,
                                            const int8_t *const *taps, int32_t start,
                                            const int8_t *filters, int8_t *pixel) {
  snugfit_depthwise_pass(SNUGFIT_UNSIGNED_VALUES, p, taps, start, filters, pixel);
}

SNUGFIT_KERNEL void snugfit_depthwise_any_taps(const snugfit_depthwise_any_taps_params *p,
                                               int32_t first, int32_t end, const void *input,
                                               const void *filters, const void *padding,
                                               void *output) {
  const int8_t *taps[SNUGFIT_MAX_ANY_TAPS];
  snugfit_depthwise_by_taps(p->is_unsigned ? snugfit_unsigned_pass : snugfit_signed_pass, taps, p,
                            first, end, input, filters, padding, output);
}
