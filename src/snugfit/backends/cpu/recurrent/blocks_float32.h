/* Blocks of channels with float32 values. Each packed one is a matrix of matrix_vector.h. */
#ifndef SNUGFIT_BLOCKS_FLOAT32_H
#define SNUGFIT_BLOCKS_FLOAT32_H

#include "recurrent/blocks.h"
#include "weighted/general/products_float32.h"
#include "weighted/tiled/matrix_vector.h"

SNUGFIT_OUTLINED void snugfit_weigh_float32_block(const snugfit_block_layer *block,
                                                  const void *values, int32_t channel,
                                                  int32_t count, void *results) {
  const snugfit_packing *packing = &block->p->packing;
  if (!packing->pitch) {
    snugfit_weigh_unpacked(block, values, channel, count, results);
    return;
  }
  const snugfit_matrix_vector product = {
      packing->depth, (count + 3) & ~3, {SNUGFIT_REALS_UNBOUNDED, -INFINITY, INFINITY}};
  const void *const matrix = (const uint8_t *)block->layer.weights + channel * packing->pitch;
  const float *const biases = (const float *)block->layer.biases + channel;
  if (block->p->weighting.weight_size == 1) {
    snugfit_multiply_hybrid_matrix(&product, matrix, values, biases, results);
  } else {
    snugfit_multiply_real_matrix(&product, matrix, values, biases, results);
  }
}

#endif
