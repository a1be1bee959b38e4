/* Weighing one vector a few channels at a time, so that their results fit on the stack.
 *
 * blocks.py packs a layer's weights where it can. The rest go to the general routines. Each number
 * type has a function that tells the two apart, in a blocks_*.h file.
 */
#ifndef SNUGFIT_BLOCKS_H
#define SNUGFIT_BLOCKS_H

#include "weighted/general/products.h"
#include "weighted/matrices/packed_bytes.h"

enum { SNUGFIT_BLOCK_UNITS = 16 };

typedef struct {
  snugfit_packing packing; /* with a pitch of 0 for weights as they lie */
  int32_t gate_channels;   /* from one gate's first channel to the next one's */
  snugfit_weighting weighting;
} snugfit_block_weighting;

typedef struct {
  const snugfit_block_weighting *p;
  snugfit_layer layer;
} snugfit_block_layer;

/* `count` results from `channel`, which is a multiple of SNUGFIT_BLOCK_UNITS into its gate.
 * `results` has room for that many, and all of it may be written. */
typedef void snugfit_weigh_block(const snugfit_block_layer *block, const void *values,
                                 int32_t channel, int32_t count, void *results);

#define SNUGFIT_BLOCK_LAYER(numbers, p, weights, biases, scales) \
  ((snugfit_block_layer){p, SNUGFIT_LAYER(numbers, &(p)->weighting, weights, biases, scales)})

SNUGFIT_OUTLINED void snugfit_weigh_unpacked(const snugfit_block_layer *block, const void *values,
                                             int32_t channel, int32_t count, void *results) {
  const int32_t depth = block->p->packing.depth;
  const snugfit_pairing pairing = {depth, 1, 1, count, 0, depth};
  snugfit_weigh_channels(&block->layer, pairing, channel, values, results);
}

#endif
