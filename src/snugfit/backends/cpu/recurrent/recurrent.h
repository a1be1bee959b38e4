/* What recurrent layers share: the walk along the sequence, and the gates' weighted sums. */
#ifndef SNUGFIT_RECURRENT_H
#define SNUGFIT_RECURRENT_H

#include "weighted/products.h"

/* A row holds `steps` times `batch` vectors. The first step's start at `first`, and the others
 * follow by `step_stride`; all in vectors. */
typedef struct {
  int32_t steps, batch;
  int32_t first, step_stride, batch_stride;
  int32_t depth, units;
} snugfit_sequence;

/* The vector that a row's nth turn works on. The turn's member of the batch is n % batch. */
static inline int32_t snugfit_vector_at(const snugfit_sequence *sequence, int32_t n) {
  return sequence->first + n / sequence->batch * sequence->step_stride +
         n % sequence->batch * sequence->batch_stride;
}

/* What `depth` values give to `gates` gates of a unit. Channels are [gate][unit], from `channel`.
 */
static inline void snugfit_weigh_gates(const snugfit_layer *layer, const void *values,
                                       int32_t depth, int32_t units, int32_t channel, int32_t gates,
                                       void *results) {
  const snugfit_pairing pairing = {depth, 1, 1, gates, 0, units * depth};
  snugfit_weighted_sum sums[SNUGFIT_LANES] = {{0}};
  layer->multiply(layer, &pairing, values, channel * depth, sums);
  for (int32_t gate = 0; gate < gates; ++gate) {
    layer->finish(layer, &sums[gate], channel + gate * units,
                  (uint8_t *)results + gate * layer->weighting->result_size);
  }
}

#endif
