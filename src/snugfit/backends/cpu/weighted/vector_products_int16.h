/* Adjacent int16 values against four runs of int8 weights, with the core's vector instructions. */
#ifndef SNUGFIT_VECTOR_PRODUCTS_INT16_H
#define SNUGFIT_VECTOR_PRODUCTS_INT16_H

#include "primitives/dsp.h"

#ifdef __ARM_FEATURE_MVE
#include <arm_mve.h>
#endif

SNUGFIT_INLINED int32_t snugfit_add_four_weights(int32_t sum, uint32_t even, uint32_t odd,
                                                 const int8_t *weights) {
  return (int32_t)snugfit_add_word((uint32_t)sum, even, odd, snugfit_load_word(weights));
}

/* Adds to the sums for as many of `count` values as fill whole vectors, and returns how many. The
 * caller keeps the sums within 32 bits. */
SNUGFIT_INLINED int32_t snugfit_add_int16_vectors(const int16_t *values, int32_t count,
                                                  const int8_t *const weights[4], int32_t sums[4]) {
  int32_t done = 0;
#if defined(__ARM_FEATURE_MVE)
  /* 9 instructions for 32 products. */
  for (; done + 8 <= count; done += 8) {
    const int16x8_t shared = vldrhq_s16(values + done);
    sums[0] = vmladavaq_s16(sums[0], shared, vldrbq_s16(weights[0] + done));
    sums[1] = vmladavaq_s16(sums[1], shared, vldrbq_s16(weights[1] + done));
    sums[2] = vmladavaq_s16(sums[2], shared, vldrbq_s16(weights[2] + done));
    sums[3] = vmladavaq_s16(sums[3], shared, vldrbq_s16(weights[3] + done));
  }
#elif defined(__ARM_FEATURE_DSP) && defined(__thumb2__)
  /* 24 instructions for 16 products. The values are paired as widening pairs the weights. */
  for (; done + 4 <= count; done += 4) {
    const int8_t *const bytes = (const int8_t *)(values + done);
    const uint32_t low = snugfit_load_word(bytes), high = snugfit_load_word(bytes + 4);
    const uint32_t even = snugfit_low_halves(low, high), odd = snugfit_high_halves(low, high);
    sums[0] = snugfit_add_four_weights(sums[0], even, odd, weights[0] + done);
    sums[1] = snugfit_add_four_weights(sums[1], even, odd, weights[1] + done);
    sums[2] = snugfit_add_four_weights(sums[2], even, odd, weights[2] + done);
    sums[3] = snugfit_add_four_weights(sums[3], even, odd, weights[3] + done);
  }
#else
  (void)values, (void)count, (void)weights, (void)sums;
#endif
  return done;
}

#endif
