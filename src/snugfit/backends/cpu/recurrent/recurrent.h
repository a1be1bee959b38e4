/* What recurrent layers share: the walk along the sequence, and the gates' weighted sums. */
#ifndef SNUGFIT_RECURRENT_H
#define SNUGFIT_RECURRENT_H

#include "recurrent/blocks.h"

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

/* What `values` give to one gate of `count` units from `unit`. */
SNUGFIT_INLINED void snugfit_weigh_gate(snugfit_weigh_block *weigh,
                                        const snugfit_block_layer *layer, const void *values,
                                        int32_t gate, int32_t unit, int32_t count, void *results) {
  weigh(layer, values, gate * layer->p->gate_channels + unit, count, results);
}

#endif
