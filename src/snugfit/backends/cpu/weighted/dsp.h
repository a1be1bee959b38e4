/* The instructions of Arm's DSP extension that the *_dsp.c kernels are scheduled in, each with its
 * meaning in plain C, and the steps that those kernels share.
 *
 * A word is four int8 bytes or two int16 halves, lowest first. The wrappers are volatile to keep
 * the order in which they are written: GCC otherwise hoists the loads and runs out of registers.
 */
#ifndef SNUGFIT_DSP_H
#define SNUGFIT_DSP_H

#include "common/rescale.h"
#include "common/words.h"
#include "primitives/instruction_sets.h"

typedef struct {
  uint32_t first, second;
} snugfit_two_words;

#ifdef SNUGFIT_DSP

#define SNUGFIT_ASM(instruction, ...)                         \
  uint32_t result;                                            \
  __asm__ volatile(instruction : "=r"(result) : __VA_ARGS__); \
  return result

SNUGFIT_INLINED snugfit_two_words snugfit_take_two(const uint32_t **stream) {
  snugfit_two_words two;
  __asm__ volatile("ldrd %0, %1, [%2], #8"
                   : "=r"(two.first), "=r"(two.second), "+r"(*stream)
                   :
                   : "memory");
  return two;
}

SNUGFIT_INLINED snugfit_two_words snugfit_take_two_of_four(const uint32_t **stream) {
  snugfit_two_words two;
  __asm__ volatile("ldrd %0, %1, [%2], #16"
                   : "=r"(two.first), "=r"(two.second), "+r"(*stream)
                   :
                   : "memory");
  return two;
}

SNUGFIT_INLINED uint32_t snugfit_even_bytes(uint32_t a) { SNUGFIT_ASM("sxtb16 %0, %1", "r"(a)); }

SNUGFIT_INLINED uint32_t snugfit_odd_bytes(uint32_t a) {
  SNUGFIT_ASM("sxtb16 %0, %1, ror #8", "r"(a));
}

SNUGFIT_INLINED uint32_t snugfit_low_halves(uint32_t a, uint32_t b) {
  SNUGFIT_ASM("pkhbt %0, %1, %2, lsl #16", "r"(a), "r"(b));
}

SNUGFIT_INLINED uint32_t snugfit_high_halves(uint32_t a, uint32_t b) {
  SNUGFIT_ASM("pkhtb %0, %2, %1, asr #16", "r"(a), "r"(b));
}

SNUGFIT_INLINED uint32_t snugfit_add_products(uint32_t sum, uint32_t a, uint32_t b) {
  __asm__ volatile("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

SNUGFIT_INLINED uint32_t snugfit_add_low_product(uint32_t sum, uint32_t a, uint32_t b) {
  SNUGFIT_ASM("smlabb %0, %1, %2, %3", "r"(a), "r"(b), "r"(sum));
}

SNUGFIT_INLINED uint32_t snugfit_add_high_product(uint32_t sum, uint32_t a, uint32_t b) {
  SNUGFIT_ASM("smlatt %0, %1, %2, %3", "r"(a), "r"(b), "r"(sum));
}

SNUGFIT_INLINED uint32_t snugfit_add_high_word(uint32_t sum, uint32_t a, uint32_t b) {
  SNUGFIT_ASM("smmlar %0, %1, %2, %3", "r"(a), "r"(b), "r"(sum));
}

SNUGFIT_INLINED uint32_t snugfit_half_sum_to_int8(int32_t a, int32_t b) {
  SNUGFIT_ASM("qadd %0, %1, %2\n\tssat %0, #8, %0, asr #1", "r"(a), "r"(b));
}

#else

/* Reads two aligned words and moves past them. */
SNUGFIT_INLINED snugfit_two_words snugfit_take_two(const uint32_t **stream) {
  const snugfit_two_words two = {(*stream)[0], (*stream)[1]};
  *stream += 2;
  return two;
}

SNUGFIT_INLINED snugfit_two_words snugfit_take_two_of_four(const uint32_t **stream) {
  const snugfit_two_words two = snugfit_take_two(stream);
  *stream += 2;
  return two;
}

/* Bytes 0 and 2 as halves. */
SNUGFIT_INLINED uint32_t snugfit_even_bytes(uint32_t a) {
  return (uint16_t)(int8_t)a | (uint32_t)(int8_t)(a >> 16) << 16;
}

/* Bytes 1 and 3 as halves. */
SNUGFIT_INLINED uint32_t snugfit_odd_bytes(uint32_t a) { return snugfit_even_bytes(a >> 8); }

SNUGFIT_INLINED uint32_t snugfit_low_halves(uint32_t a, uint32_t b) {
  return (a & 0xFFFFu) | b << 16;
}

SNUGFIT_INLINED uint32_t snugfit_high_halves(uint32_t a, uint32_t b) {
  return a >> 16 | (b & 0xFFFF0000u);
}

SNUGFIT_INLINED uint32_t snugfit_add_low_product(uint32_t sum, uint32_t a, uint32_t b) {
  return sum + (uint32_t)((int32_t)(int16_t)a * (int16_t)b);
}

SNUGFIT_INLINED uint32_t snugfit_add_high_product(uint32_t sum, uint32_t a, uint32_t b) {
  return snugfit_add_low_product(sum, a >> 16, b >> 16);
}

SNUGFIT_INLINED uint32_t snugfit_add_products(uint32_t sum, uint32_t a, uint32_t b) {
  return snugfit_add_high_product(snugfit_add_low_product(sum, a, b), a, b);
}

/* Adds the signed a * b / 2^32, rounded with halves upward. */
SNUGFIT_INLINED uint32_t snugfit_add_high_word(uint32_t sum, uint32_t a, uint32_t b) {
  return sum + (uint32_t)(((int64_t)(int32_t)a * (int32_t)b + ((int64_t)1 << 31)) >> 32);
}

/* (a + b) / 2, rounded down and saturated. */
SNUGFIT_INLINED uint32_t snugfit_half_sum_to_int8(int32_t a, int32_t b) {
  return (uint32_t)snugfit_clamp((int32_t)(((int64_t)a + b) >> 1), -128, 127);
}

#endif

/* Four inputs, widened to their even and odd ones, against a word of one channel's weights. */
SNUGFIT_INLINED uint32_t snugfit_add_word(uint32_t sum, uint32_t even, uint32_t odd,
                                          uint32_t weights) {
  sum = snugfit_add_products(sum, even, snugfit_even_bytes(weights));
  return snugfit_add_products(sum, odd, snugfit_odd_bytes(weights));
}

/* In a channel pair, the weights share each half of a word: the first channel has the low byte and
 * the second the high one. If the pair is `fused`, the half is stored as 256 * second + first and
 * multiplied as it is, which saves widening it. The second sum then holds 256 times its own
 * products beside all of the first sum, so its products must add up to less than 2^23. */
SNUGFIT_INLINED uint32_t snugfit_second_of_pair(int fused, uint32_t weights) {
  return fused ? weights : snugfit_odd_bytes(weights);
}

/* The second channel's true sum, from fused sums that both began with the first one's bias. */
SNUGFIT_INLINED uint32_t snugfit_unfuse_sum(uint32_t first, uint32_t second, uint32_t bias) {
  return bias + (uint32_t)((int32_t)(second - first) >> 8);
}

/* Most layers only shift right, and clamp to all of int8. They take a shortcut, for which a
 * channel's scale is stored as 2 * multiplier and -shift - 1. */
typedef struct {
  int32_t shortcut; /* 2 * zero_point + 1, or 0 where there is none */
  snugfit_range range;
} snugfit_dsp_finish;

/* Read as signed, the doubled multiplier is 2^32 too small, which adding the sum makes up for. The
 * last bit of the shift waits until one addition has both rounded and added the zero point. */
SNUGFIT_INLINED int8_t snugfit_dsp_shortcut(uint32_t sum, snugfit_two_words scale,
                                            int32_t shortcut) {
  const uint32_t scaled = snugfit_add_high_word(sum, sum, scale.first) - (sum >> 31);
  return (int8_t)snugfit_half_sum_to_int8((int32_t)scaled >> scale.second, shortcut);
}

SNUGFIT_OUTLINED int8_t snugfit_dsp_long_way(uint32_t sum, uint32_t multiplier, uint32_t shift,
                                             const snugfit_range *range) {
  const snugfit_scale scale = {(int32_t)multiplier, (int32_t)shift};
  return snugfit_rescaled(sum, scale, range);
}

SNUGFIT_INLINED int8_t snugfit_dsp_result(uint32_t sum, snugfit_two_words scale, int32_t shortcut,
                                          const snugfit_dsp_finish *finish) {
  return shortcut ? snugfit_dsp_shortcut(sum, scale, shortcut)
                  : snugfit_dsp_long_way(sum, scale.first, scale.second, &finish->range);
}

/* Stores the first `count` of four channels' results, `step` apart, taking their scales from the
 * stream. A caller that knows of the shortcut says so with `quick`. */
SNUGFIT_INLINED void snugfit_dsp_store(int quick, const snugfit_dsp_finish *finish,
                                       const uint32_t sums[4], int32_t count,
                                       const uint32_t **stream, int8_t *results, int32_t step) {
  const int32_t shortcut = finish->shortcut;
  if (quick || (shortcut && count == 4)) {
    results[0] = snugfit_dsp_shortcut(sums[0], snugfit_take_two(stream), shortcut);
    results[step] = snugfit_dsp_shortcut(sums[1], snugfit_take_two(stream), shortcut);
    results[2 * step] = snugfit_dsp_shortcut(sums[2], snugfit_take_two(stream), shortcut);
    results[3 * step] = snugfit_dsp_shortcut(sums[3], snugfit_take_two(stream), shortcut);
    return;
  }
  const uint32_t spilled[4] = {sums[0], sums[1], sums[2], sums[3]};
  for (int32_t lane = 0; lane < count; ++lane) {
    results[lane * step] =
        snugfit_dsp_result(spilled[lane], snugfit_take_two(stream), shortcut, finish);
  }
}

#endif
