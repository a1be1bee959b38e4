/* Blocks of channels with int8 weights and integer values. Packed ones have int32 biases, which
 * hold the values' zero point, and one scale for each gate. */
#ifndef SNUGFIT_BLOCKS_INTEGERS_H
#define SNUGFIT_BLOCKS_INTEGERS_H

#include "recurrent/blocks.h"
#include "weighted/matrices/dots_int16.h"
#include "weighted/matrices/rescale_sums.h"

SNUGFIT_OUTLINED void snugfit_rescale_block(const snugfit_layer *layer, const int32_t *sums,
                                            int32_t channel, int32_t count, void *results) {
  const snugfit_weighting *weighting = layer->weighting;
  const snugfit_weight_scale *scale =
      (const snugfit_weight_scale *)layer->scales + channel / weighting->scale_run;
  const int32_t *const biases = (const int32_t *)layer->biases + channel;
  if (weighting->result_size == 1) {
    snugfit_rescale_sums(1, weighting->range, scale, sums, biases, 0, count, results);
  } else {
    snugfit_rescale_sums(2, weighting->range, scale, sums, biases, 0, count, results);
  }
}

SNUGFIT_OUTLINED void snugfit_weigh_int8_block(const snugfit_block_layer *block, const void *values,
                                               int32_t channel, int32_t count, void *results) {
  int32_t sums[SNUGFIT_BLOCK_UNITS];
  if (block->p->packing.pitch) {
    snugfit_dot_packed(&block->p->packing, values, block->layer.weights, channel, count, sums);
    snugfit_rescale_block(&block->layer, sums, channel, count, results);
  } else {
    snugfit_weigh_unpacked(block, values, channel, count, results);
  }
}

SNUGFIT_OUTLINED void snugfit_weigh_int16_block(const snugfit_block_layer *block,
                                                const void *values, int32_t channel, int32_t count,
                                                void *results) {
  const int32_t depth = block->p->packing.depth, pitch = block->p->packing.pitch;
  int32_t sums[SNUGFIT_BLOCK_UNITS];
  if (pitch) {
    const int8_t *w = (const int8_t *)block->layer.weights + channel * pitch;
    for (int32_t j = 0; j < count; j += 4, w += 4 * pitch) {
      snugfit_dot_four(values, depth, w, w + pitch, w + 2 * pitch, w + 3 * pitch, sums + j);
    }
    snugfit_rescale_block(&block->layer, sums, channel, count, results);
  } else {
    snugfit_weigh_unpacked(block, values, channel, count, results);
  }
}

#endif
