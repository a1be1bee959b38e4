/* From sums of products to int8 results, in the DSP extension. */
#ifndef SNUGFIT_DSP_FINISH_H
#define SNUGFIT_DSP_FINISH_H

#include "weighted/dsp/instructions.h"

/* Most layers only shift right. They take a shortcut, for which a channel's scale is stored as
 * 2 * multiplier and -shift - 1. It saturates to all of int8, and leaves a narrower range to
 * snugfit_dsp_clamp(). Results of uint8 are made as int8, 128 lower, and then flipped. */
typedef struct {
  int32_t shortcut;  /* 2 * zero_point + 1, or 0 where there is none */
  int32_t rectified; /* the shortcut is taken, and no result lies below the zero point */
  int32_t clamped;   /* the shortcut is taken, and the range is narrower than int8 */
  snugfit_range range;
  int32_t flipped;
} snugfit_dsp_finish;

/* Of a block of four channels. */
typedef const SNUGFIT_IN_ORDER struct {
  uint32_t multipliers[4];
  uint32_t shifts; /* a byte each */
} snugfit_dsp_scales;

enum { SNUGFIT_DSP_SCALES_WORDS = 5 };

/* Two results, whose instructions alternate so that none waits for the one before.
 *
 * Read as signed, the doubled multiplier is 2^32 too small, which adding the sum makes up for. The
 * last bit of the shift waits until one addition has both rounded and added the zero point. That
 * rounds halves upward, so a negative value first loses one. If the layer is `rectified` it need
 * not: rounded either way it is at most zero, and ends at the bottom of the range. */
SNUGFIT_INLINED void snugfit_dsp_store_two(int rectified, uint32_t a, uint32_t b,
                                           uint32_t a_multiplier, uint32_t b_multiplier,
                                           uint32_t a_shift, uint32_t b_shift, int32_t shortcut,
                                           int8_t *a_result, int8_t *b_result) {
  a = snugfit_add_high_word(a, a, a_multiplier);
  b = snugfit_add_high_word(b, b, b_multiplier);
  if (!rectified) a -= a >> 31, b -= b >> 31;
  a = snugfit_shift_right(a, a_shift);
  a = snugfit_add_saturating(a, (uint32_t)shortcut);
  b = snugfit_shift_right(b, b_shift);
  a = snugfit_half_to_int8(a);
  b = snugfit_add_saturating(b, (uint32_t)shortcut);
  *a_result = (int8_t)a;
  *b_result = (int8_t)snugfit_half_to_int8(b);
}

/* The results of a block, `step` apart. */
SNUGFIT_INLINED void snugfit_dsp_store_four(int rectified, const uint32_t sums[4],
                                            snugfit_dsp_scales *scales, int32_t shortcut,
                                            int8_t *results, int32_t step) {
  const uint32_t m0 = scales->multipliers[0], m1 = scales->multipliers[1];
  const uint32_t m2 = scales->multipliers[2], m3 = scales->multipliers[3], shifts = scales->shifts;
  snugfit_dsp_store_two(rectified, sums[0], sums[1], m0, m1, shifts, shifts >> 8, shortcut, results,
                        results + step);
  snugfit_dsp_store_two(rectified, sums[2], sums[3], m2, m3, shifts >> 16, shifts >> 24, shortcut,
                        results + 2 * step, results + 3 * step);
}

/* clang-format off */
/* snugfit_dsp_store_two() in assembly, which changes only r6 and r7. SIGNS is one of these two. */
#define SNUGFIT_DSP_SIGNED "sub r6, r6, r6, lsr #31\n sub r7, r7, r7, lsr #31\n"
#define SNUGFIT_DSP_RECTIFIED ""
#define SNUGFIT_DSP_STORE_TWO(SIGNS, a, b, a_multiplier, b_multiplier, a_shift, b_shift, shortcut, \
                              a_result, b_result)                                                  \
  "smmlar r6, " #a ", " #a_multiplier ", " #a "\n"                                                 \
  "smmlar r7, " #b ", " #b_multiplier ", " #b "\n"                                                 \
  SIGNS                                                                                            \
  "asrs r6, " #a_shift "\n qadd r6, r6, " #shortcut "\n asrs r7, " #b_shift "\n"                   \
  "ssat r6, #8, r6, asr #1\n qadd r7, r7, " #shortcut "\n strb r6, " a_result "\n"                 \
  "ssat r7, #8, r7, asr #1\n strb r7, " b_result "\n"
/* clang-format on */

/* One result of any layer, slowly. */
SNUGFIT_OUTLINED void snugfit_dsp_store_one(const snugfit_dsp_finish *finish, uint32_t sum,
                                            uint32_t multiplier, uint32_t shift, int8_t *result) {
  if (finish->shortcut) {
    snugfit_dsp_store_two(0, sum, sum, multiplier, multiplier, shift, shift, finish->shortcut,
                          result, result);
  } else {
    const snugfit_scale scale = {(int32_t)multiplier, (int8_t)shift};
    *result = snugfit_rescaled(sum, scale, &finish->range);
  }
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
    snugfit_dsp_store_one(finish, spilled[lane], scales->multipliers[lane],
                          scales->shifts >> 8 * lane, results + lane * step);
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

/* Turns adjacent results into uint8. */
SNUGFIT_OUTLINED void snugfit_dsp_flip(int8_t *results, int32_t count) {
  for (; count >= 16; count -= 16, results += 16) {
    const uint32_t a = snugfit_four_inputs(results), b = snugfit_four_inputs(results + 4);
    const uint32_t c = snugfit_four_inputs(results + 8), d = snugfit_four_inputs(results + 12);
    snugfit_store_word(results, a ^ 0x80808080u), snugfit_store_word(results + 4, b ^ 0x80808080u);
    snugfit_store_word(results + 8, c ^ 0x80808080u);
    snugfit_store_word(results + 12, d ^ 0x80808080u);
  }
  for (; count > 0; --count, ++results) *results = (int8_t)(*results ^ -128);
}

/* Clamps and flips `count` results of each pixel of some rows. The first's are at `offset`. */
SNUGFIT_OUTLINED void snugfit_dsp_amend(const snugfit_dsp_finish *finish, snugfit_rows rows,
                                        int32_t first, int32_t end, void *output, int32_t offset,
                                        int32_t count, int32_t pitch) {
  if (count == pitch) count = pitch = rows.bytes;
  for (int32_t y = first; y < end; ++y) {
    int8_t *const row = snugfit_write_row(output, rows, y);
    for (int32_t at = offset; at < rows.bytes; at += pitch) {
      if (finish->clamped) snugfit_dsp_clamp(&finish->range, row + at, count);
      if (finish->flipped) snugfit_dsp_flip(row + at, count);
    }
  }
}

SNUGFIT_INLINED int snugfit_dsp_amends(const snugfit_dsp_finish *finish) {
  return SNUGFIT_RARELY(finish->clamped | finish->flipped);
}

#endif
