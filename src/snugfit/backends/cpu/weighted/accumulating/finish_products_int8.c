/* Turns the sums of accumulate_products_int8.c into results. */
#include "weighted/general/products_int8.h"

typedef struct {
  int32_t units;
  snugfit_weighting weighting;
} snugfit_finish_products_int8_params;

SNUGFIT_KERNEL void snugfit_finish_products_int8(const snugfit_finish_products_int8_params *p,
                                                 int32_t first, int32_t end, const void *sums,
                                                 const void *biases, const void *scales,
                                                 void *output) {
  const snugfit_layer layer = {&p->weighting, NULL, biases, scales, NULL, NULL};
  (void)first, (void)end;
  for (int32_t unit = 0; unit < p->units; ++unit) {
    snugfit_weighted_sum sum = {0};
    sum.narrow.products = ((const uint32_t *)sums)[unit];
    snugfit_int8_result(&layer, &sum, unit, (uint8_t *)output + unit * p->weighting.result_size);
  }
}
