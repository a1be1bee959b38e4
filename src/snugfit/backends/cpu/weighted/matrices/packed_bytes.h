/* The sums of dots.h for constant weights, which packed_bytes.py lays out.
 *
 * Each channel takes `pitch` bytes, with zeros after its `depth` weights, and the channels come in
 * whole blocks of four. A fused block is [word][even, odd values][pair of channels], as in
 * dsp/instructions.h.
 */
#ifndef SNUGFIT_PACKED_BYTES_H
#define SNUGFIT_PACKED_BYTES_H

#include "weighted/matrices/dots.h"

typedef struct {
  int32_t depth, pitch, fused;
} snugfit_packing;

/* Four values: 20 cycles for 16 products. */
SNUGFIT_INLINED void snugfit_dot_fused_word(uint32_t word, snugfit_dsp_word *weights,
                                            uint32_t sums[4]) {
  const uint32_t w0 = weights[0], w1 = weights[1], w2 = weights[2], w3 = weights[3];
  const uint32_t even = snugfit_even_bytes(word), odd = snugfit_odd_bytes(word);
  snugfit_add_fused_pairs(even, w0, w1, sums);
  snugfit_add_fused_pairs(odd, w2, w3, sums);
}

SNUGFIT_INLINED void snugfit_dot_fused_words(const int8_t *values, snugfit_dsp_word *weights,
                                             uint32_t sums[4]) {
  snugfit_dot_fused_word(snugfit_four_inputs(values), weights, sums);
  snugfit_dot_fused_word(snugfit_four_inputs(values + 4), weights + 4, sums);
}

SNUGFIT_OUTLINED void snugfit_dot_fused_blocks(const int8_t *values, int32_t depth,
                                               snugfit_dsp_word *weights, int32_t *sums,
                                               const int32_t *sums_end) {
  uint32_t last = 0; /* the values that fill no word */
  for (int32_t i = depth - 1; i >= (depth & ~3); --i) last = last << 8 | (uint8_t)values[i];
  const int8_t *const end = values + (depth & ~7);
  do {
    uint32_t block[4] = {0, 0, 0, 0};
    const int8_t *from = values;
#ifdef SNUGFIT_DSP /* in plain C it would only be large */
    for (; from != values + (depth & ~31); from += 32, weights += 32) {
      snugfit_dot_fused_words(from, weights, block);
      snugfit_dot_fused_words(from + 8, weights + 8, block);
      snugfit_dot_fused_words(from + 16, weights + 16, block);
      snugfit_dot_fused_words(from + 24, weights + 24, block);
    }
#endif
    for (; from != end; from += 8, weights += 8) snugfit_dot_fused_words(from, weights, block);
    if (depth & 4) snugfit_dot_fused_word(snugfit_four_inputs(from), weights, block), weights += 4;
    if (depth & 3) snugfit_dot_fused_word(last, weights, block), weights += 4;
    sums[0] = (int32_t)block[0], sums[1] = (int32_t)(block[1] - block[0]) >> 8;
    sums[2] = (int32_t)block[2], sums[3] = (int32_t)(block[3] - block[2]) >> 8;
    sums += 4;
  } while (sums != sums_end);
}

SNUGFIT_OUTLINED void snugfit_dot_plain_blocks(const snugfit_packing *packing, const int8_t *values,
                                               const int8_t *weights, int32_t blocks,
                                               int32_t *sums) {
  const int32_t depth = packing->depth, pitch = packing->pitch;
  if (snugfit_is_shallow(depth, pitch) && pitch == 8) {
    snugfit_dot_blocks(8, values, depth, weights, pitch, blocks, sums);
  } else if (snugfit_is_shallow(depth, pitch)) {
    snugfit_dot_blocks(16, values, depth, weights, pitch, blocks, sums);
  } else if (depth >= 4) {
    snugfit_dot_blocks(0, values, depth, weights, pitch, blocks, sums);
  } else {
    for (; blocks--; sums += 4, weights += 4 * pitch) {
      snugfit_dot_block(values, 1, depth, weights, 1, pitch, sums);
    }
  }
}

/* For at least `count` channels from `channel`, which starts a block. */
SNUGFIT_INLINED void snugfit_dot_packed(const snugfit_packing *packing, const int8_t *values,
                                        const void *matrix, int32_t channel, int32_t count,
                                        int32_t *sums) {
  const void *const weights = (const int8_t *)matrix + channel * packing->pitch;
  const int32_t blocks = (count + 3) >> 2;
  if (packing->fused) {
    snugfit_dot_fused_blocks(values, packing->depth, weights, sums, sums + 4 * blocks);
  } else {
    snugfit_dot_plain_blocks(packing, values, weights, blocks, sums);
  }
}

#endif
