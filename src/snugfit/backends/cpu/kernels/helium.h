/* The Helium (MVE) operations that the kernels use, each with its meaning in plain C.
 *
 * Loads and stores take any address. Those with a count touch no byte past it.
 */
#ifndef SNUGFIT_HELIUM_H
#define SNUGFIT_HELIUM_H

#include "inlining.h"
#include "rescale.h"

/* What turns four channels' sums into results. It follows their weights, aligned to a word. */
typedef struct {
  int32_t biases[4], multipliers[4];
  int8_t shifts[4];
} snugfit_helium_scales;

typedef struct {
  /* No shift is to the left, and the clamp hides how negative values round. */
  int32_t shortcut;
  snugfit_range range;
} snugfit_helium_finish;

#if defined(__ARM_FEATURE_MVE)

#include <arm_mve.h>

typedef int8x16_t snugfit_bytes;
typedef int32x4_t snugfit_words;

SNUGFIT_INLINED snugfit_bytes snugfit_load_bytes(const int8_t *from) { return vldrbq_s8(from); }

SNUGFIT_INLINED snugfit_bytes snugfit_load_some(const int8_t *from, int32_t count) {
  return vldrbq_z_s8(from, vctp8q((uint32_t)count));
}

SNUGFIT_INLINED snugfit_bytes snugfit_repeat_byte(int8_t byte) { return vdupq_n_s8(byte); }

SNUGFIT_INLINED void snugfit_store_bytes(int8_t *to, snugfit_bytes bytes) { vstrbq_s8(to, bytes); }

SNUGFIT_INLINED uint32_t snugfit_dot(snugfit_bytes a, const int8_t *b) {
  return (uint32_t)vmladavq_s8(a, vldrbq_s8(b));
}

SNUGFIT_INLINED uint32_t snugfit_add_dot(uint32_t sum, snugfit_bytes a, const int8_t *b) {
  return (uint32_t)vmladavaq_s8((int32_t)sum, a, vldrbq_s8(b));
}

SNUGFIT_INLINED snugfit_words snugfit_join_words(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  snugfit_words words;
  __asm__("vmov %q0[2], %q0[0], %1, %3\n\tvmov %q0[3], %q0[1], %2, %4"
          : "=w"(words)
          : "r"(a), "r"(b), "r"(c), "r"(d));
  return words;
}

SNUGFIT_INLINED void snugfit_multiply_lanes(const int8_t *a, const int8_t *b,
                                            snugfit_words products[2]) {
  const int16x8_t left = vldrbq_s16(a), right = vldrbq_s16(b);
  products[0] = vmullbq_int_s16(left, right);
  products[1] = vmulltq_int_s16(left, right);
}

SNUGFIT_INLINED snugfit_words snugfit_add_words(snugfit_words a, snugfit_words b) {
  return vreinterpretq_s32_u32(vaddq_u32(vreinterpretq_u32_s32(a), vreinterpretq_u32_s32(b)));
}

SNUGFIT_INLINED snugfit_words snugfit_rescale_words(snugfit_words sums, const int8_t *table,
                                                    snugfit_helium_finish finish) {
  const snugfit_helium_scales *scales = (const void *)table;
  int32x4_t values = snugfit_add_words(sums, vldrwq_s32(scales->biases));
  const int32x4_t multipliers = vldrwq_s32(scales->multipliers);
  int32x4_t shifts = vldrbq_s32(scales->shifts);
  if (finish.shortcut) {
    values = vqrdmulhq_s32(values, multipliers);
  } else {
    const int32x4_t left = vbicq_s32(shifts, vshrq_n_s32(shifts, 31));
    shifts = vsubq_s32(shifts, left);
    values = vqrdmulhq_s32(vshlq_s32(values, left), multipliers);
    /* The shift rounds halves upward, so a negative value that it moves first loses one. */
    values = vqaddq_s32(values, vshrq_n_s32(vandq_s32(values, shifts), 31));
  }
  values = vmaxq_s32(vrshlq_s32(values, shifts), vdupq_n_s32(finish.range.low));
  return vaddq_n_s32(vminq_s32(values, vdupq_n_s32(finish.range.high)), finish.range.zero_point);
}

SNUGFIT_INLINED void snugfit_store_narrow(int8_t *to, snugfit_words words, int32_t count) {
  if (count == 4) {
    vstrbq_s32(to, words);
  } else {
    vstrbq_p_s32(to, words, vctp32q((uint32_t)count));
  }
}

SNUGFIT_INLINED void snugfit_store_interleaved(int8_t *to, snugfit_words even, snugfit_words odd) {
  vstrbq_s16(to, vmovntq_s32(vreinterpretq_s16_s32(even), odd));
}

#else

typedef struct {
  int8_t lanes[16];
} snugfit_bytes;

typedef struct {
  uint32_t lanes[4];
} snugfit_words;

/* At most 16 bytes; the other lanes are zero. */
SNUGFIT_INLINED snugfit_bytes snugfit_load_some(const int8_t *from, int32_t count) {
  snugfit_bytes bytes = {{0}};
  memcpy(bytes.lanes, from, (size_t)count);
  return bytes;
}

SNUGFIT_INLINED snugfit_bytes snugfit_load_bytes(const int8_t *from) {
  return snugfit_load_some(from, 16);
}

SNUGFIT_INLINED snugfit_bytes snugfit_repeat_byte(int8_t byte) {
  snugfit_bytes bytes;
  memset(bytes.lanes, byte, 16);
  return bytes;
}

SNUGFIT_INLINED void snugfit_store_bytes(int8_t *to, snugfit_bytes bytes) {
  memcpy(to, bytes.lanes, 16);
}

static inline uint32_t snugfit_add_dot(uint32_t sum, snugfit_bytes a, const int8_t *b) {
  for (int lane = 0; lane < 16; ++lane) sum += (uint32_t)(a.lanes[lane] * b[lane]);
  return sum;
}

SNUGFIT_INLINED uint32_t snugfit_dot(snugfit_bytes a, const int8_t *b) {
  return snugfit_add_dot(0, a, b);
}

SNUGFIT_INLINED snugfit_words snugfit_join_words(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  const snugfit_words words = {{a, b, c, d}};
  return words;
}

/* The products of eight bytes each: the even ones, then the odd ones. */
static inline void snugfit_multiply_lanes(const int8_t *a, const int8_t *b,
                                          snugfit_words products[2]) {
  for (int byte = 0; byte < 8; ++byte) {
    products[byte % 2].lanes[byte / 2] = (uint32_t)(a[byte] * b[byte]);
  }
}

static inline snugfit_words snugfit_add_words(snugfit_words a, snugfit_words b) {
  for (int lane = 0; lane < 4; ++lane) a.lanes[lane] += b.lanes[lane];
  return a;
}

/* `table` points to a snugfit_helium_scales. */
static inline snugfit_words snugfit_rescale_words(snugfit_words sums, const int8_t *table,
                                                  snugfit_helium_finish finish) {
  snugfit_helium_scales scales;
  memcpy(&scales, table, sizeof scales);
  for (int lane = 0; lane < 4; ++lane) {
    const snugfit_scale scale = {scales.multipliers[lane], scales.shifts[lane]};
    const uint32_t sum = sums.lanes[lane] + (uint32_t)scales.biases[lane];
    sums.lanes[lane] = (uint32_t)snugfit_rescaled(sum, scale, &finish.range);
  }
  return sums;
}

static inline void snugfit_store_narrow(int8_t *to, snugfit_words words, int32_t count) {
  for (int lane = 0; lane < count; ++lane) to[lane] = (int8_t)words.lanes[lane];
}

static inline void snugfit_store_interleaved(int8_t *to, snugfit_words even, snugfit_words odd) {
  for (int byte = 0; byte < 8; ++byte) to[byte] = (int8_t)(byte % 2 ? odd : even).lanes[byte / 2];
}

#endif

#endif
