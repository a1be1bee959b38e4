/* Adds rows of one long input vector to the sums of a fully connected layer, which last from call
 * to call. Their number is rounded up to whole blocks of lanes. */
#include "weighted/products_int8.h"

typedef struct {
  snugfit_rows input;
  int32_t depth, units;
  snugfit_weighting weighting;
} snugfit_accumulate_products_int8_params;

SNUGFIT_KERNEL void snugfit_accumulate_products_int8(
    const snugfit_accumulate_products_int8_params *p, int32_t first, int32_t end, const void *input,
    const void *weights, void *sums) {
  const snugfit_layer layer = {&p->weighting, weights, NULL, NULL, NULL, NULL};
  for (int32_t y = first; y < end; ++y) {
    for (int32_t unit = 0; unit < p->units; unit += SNUGFIT_LANES) {
      const int32_t lanes = p->units - unit < SNUGFIT_LANES ? p->units - unit : SNUGFIT_LANES;
      const snugfit_pairing pairing = {p->input.bytes, 1, 1, lanes, 0, p->depth};
      snugfit_int8_products(&layer, &pairing, snugfit_read_row(input, p->input, y),
                            unit * p->depth + y * p->input.bytes,
                            (snugfit_weighted_sum *)sums + unit);
    }
  }
}
