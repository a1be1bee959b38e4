/* An SVDF layer whose history is int8. */
#include "recurrent/blocks_integers.h"
#include "recurrent/svdf.h"
#include "weighted/general/products_int8.h"

static inline void snugfit_weigh_int8_histories(const snugfit_block_layer *block,
                                                const void *values, int32_t channel, int32_t count,
                                                void *results) {
  const int32_t span = block->p->packing.depth;
  int32_t sums[SNUGFIT_BLOCK_UNITS];
  if (block->p->packing.pitch) {
    const int8_t *past = values, *weights = (const int8_t *)block->layer.weights + channel * span;
    for (int32_t j = 0; j < count; ++j, past += span, weights += span) {
      sums[j] = snugfit_dot(past, weights, span);
    }
    snugfit_rescale_block(&block->layer, sums, channel, count, results);
  } else {
    snugfit_weigh_histories(block, values, channel, count, results);
  }
}

SNUGFIT_SVDF_KERNEL(snugfit_svdf_int8, int8_t, snugfit_int8, snugfit_weigh_int8_block, snugfit_int8,
                    snugfit_weigh_int8_histories)
