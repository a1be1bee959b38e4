/* From sums of products to int8 results, in the DSP extension. */
#ifndef SNUGFIT_DSP_FINISH_H
#define SNUGFIT_DSP_FINISH_H

#include "weighted/dsp.h"

/* Most layers only shift right. They take a shortcut, for which a channel's scale is stored as
 * 2 * multiplier and -shift - 1. It saturates to all of int8, and leaves a narrower range to
 * snugfit_dsp_clamp(). */
typedef struct {
  int32_t shortcut;  /* 2 * zero_point + 1, or 0 where there is none */
  int32_t rectified; /* the shortcut is taken, and no result lies below the zero point */
  int32_t clamped;   /* the shortcut is taken, and the range is narrower than int8 */
  snugfit_range range;
} snugfit_dsp_finish;

/* Of a block of four channels. */
typedef const SNUGFIT_IN_ORDER struct {
  uint32_t multipliers[4];
  uint8_t shifts[4];
} snugfit_dsp_scales;

enum { SNUGFIT_DSP_SCALES_WORDS = 5 };

/* Read as signed, the doubled multiplier is 2^32 too small, which adding the sum makes up for. The
 * last bit of the shift waits until one addition has both rounded and added the zero point. That
 * rounds halves upward, so a negative value first loses one. If the layer is `rectified` it need
 * not: rounded either way it is at most zero, and ends at the bottom of the range. */
SNUGFIT_INLINED int8_t snugfit_dsp_shortcut(int rectified, uint32_t sum, uint32_t multiplier,
                                            uint32_t shift, int32_t shortcut) {
  uint32_t scaled = snugfit_add_high_word(sum, sum, multiplier);
  if (!rectified) scaled -= scaled >> 31;
  return (int8_t)snugfit_half_sum_to_int8((int32_t)scaled >> shift, shortcut);
}

/* The results of a block, `step` apart. */
SNUGFIT_INLINED void snugfit_dsp_store_four(int rectified, const uint32_t sums[4],
                                            snugfit_dsp_scales *scales, int32_t shortcut,
                                            int8_t *results, int32_t step) {
  const uint32_t m0 = scales->multipliers[0], s0 = scales->shifts[0];
  const uint32_t m1 = scales->multipliers[1], s1 = scales->shifts[1];
  results[0] = snugfit_dsp_shortcut(rectified, sums[0], m0, s0, shortcut);
  results[step] = snugfit_dsp_shortcut(rectified, sums[1], m1, s1, shortcut);
  const uint32_t m2 = scales->multipliers[2], s2 = scales->shifts[2];
  const uint32_t m3 = scales->multipliers[3], s3 = scales->shifts[3];
  results[2 * step] = snugfit_dsp_shortcut(rectified, sums[2], m2, s2, shortcut);
  results[3 * step] = snugfit_dsp_shortcut(rectified, sums[3], m3, s3, shortcut);
}

SNUGFIT_OUTLINED int8_t snugfit_dsp_long_way(uint32_t sum, uint32_t multiplier, uint32_t shift,
                                             const snugfit_range *range) {
  const snugfit_scale scale = {(int32_t)multiplier, (int8_t)shift};
  return snugfit_rescaled(sum, scale, range);
}

/* One result of any layer. */
SNUGFIT_INLINED int8_t snugfit_dsp_result(uint32_t sum, uint32_t multiplier, uint32_t shift,
                                          int32_t shortcut, const snugfit_dsp_finish *finish) {
  return shortcut ? snugfit_dsp_shortcut(0, sum, multiplier, shift, shortcut)
                  : snugfit_dsp_long_way(sum, multiplier, shift, &finish->range);
}

/* The first `count` results of a block of any layer, `step` apart. */
SNUGFIT_INLINED void snugfit_dsp_store(const snugfit_dsp_finish *finish, int32_t shortcut,
                                       const uint32_t sums[4], int32_t count,
                                       snugfit_dsp_scales *scales, int8_t *results, int32_t step) {
  if (shortcut && count == 4) {
    snugfit_dsp_store_four(0, sums, scales, shortcut, results, step);
    return;
  }
  const uint32_t spilled[4] = {sums[0], sums[1], sums[2], sums[3]};
  for (int32_t lane = 0; lane < count; ++lane) {
    results[lane * step] = snugfit_dsp_result(spilled[lane], scales->multipliers[lane],
                                              scales->shifts[lane], shortcut, finish);
  }
}

/* Brings adjacent results of a `clamped` layer into its range. */
SNUGFIT_OUTLINED void snugfit_dsp_clamp(const snugfit_range *range, int8_t *results,
                                        int32_t count) {
  const uint32_t low = 0x01010101u * (uint8_t)(range->low + range->zero_point);
  const uint32_t high = 0x01010101u * (uint8_t)(range->high + range->zero_point);
  for (; count >= 4; count -= 4, results += 4) {
    snugfit_store_word(results, snugfit_clamp_bytes(snugfit_load_word(results), low, high));
  }
  for (; count > 0; --count, ++results) {
    *results = (int8_t)snugfit_clamp_bytes((uint8_t)*results, low, high);
  }
}

#endif
