/* An SVDF layer whose history is int16. */
#include "recurrent/blocks_integers.h"
#include "recurrent/svdf.h"
#include "weighted/general/products_int16.h"
#include "weighted/general/products_int8.h"

static inline void snugfit_weigh_int16_histories(const snugfit_block_layer *block,
                                                 const void *values, int32_t channel, int32_t count,
                                                 void *results) {
  const int32_t span = block->p->packing.depth;
  if (!block->p->packing.pitch) {
    snugfit_weigh_histories(block, values, channel, count, results);
    return;
  }
  const snugfit_weight_scale scale = *(const snugfit_weight_scale *)block->layer.scales;
  const int16_t *past = values, *weights = (const int16_t *)block->layer.weights + channel * span;
  for (int32_t j = 0; j < count; ++j, past += span, weights += span) {
    int64_t sum = ((const int32_t *)block->layer.biases)[channel + j];
    snugfit_long_dots(1, past, span, weights, weights, &sum);
    const int32_t steps = snugfit_requantize_sum(sum, scale.multiplier, scale.shift);
    ((int8_t *)results)[j] = snugfit_in_range(steps, &block->p->weighting.range);
  }
}

SNUGFIT_SVDF_KERNEL(snugfit_svdf_int16, int16_t, snugfit_int8, snugfit_weigh_int8_block,
                    snugfit_int16, snugfit_weigh_int16_histories)
