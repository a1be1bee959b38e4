/* An asymmetric layer of one tap for Helium. */
#include "weighted/helium/asymmetric.h"
#include "weighted/helium/pointwise.h"

typedef snugfit_helium_pointwise snugfit_pointwise_asymmetric_helium_params;

SNUGFIT_KERNEL void snugfit_pointwise_asymmetric_helium(
    const snugfit_pointwise_asymmetric_helium_params *p, int32_t first, int32_t end,
    const void *input, const void *filters, void *output) {
  snugfit_helium_pointwise_rows(snugfit_helium_multiply_asymmetric, p, first, end, input, filters,
                                output);
}
