/* The Helium (MVE) operations of the *_helium.c kernels, each with its meaning in plain C.
 *
 * Loads and stores of bytes take any address, and those with a count touch no byte past it. Loads
 * from a stream are volatile assembly: GCC otherwise gathers them ahead of the multiplications,
 * where they cannot overlap, and spends further instructions on their addresses.
 */
#ifndef SNUGFIT_HELIUM_H
#define SNUGFIT_HELIUM_H

#include "common/inlining.h"
#include "common/rescale.h"
#include "primitives/instruction_sets.h"

/* Most layers only shift right, and end in a ReLU that fills all of int8. They take a shortcut:
 * saturation is their clamp, and it hides how negative values round. */
typedef struct {
  int32_t shortcut;
  snugfit_range range;
} snugfit_helium_finish;

#if defined(SNUGFIT_HELIUM) && defined(__GNUC__)

#include <arm_mve.h>

typedef int8x16_t snugfit_bytes;
typedef int32x4_t snugfit_words;

#define SNUGFIT_TAKE(vector, instruction, size, stream) \
  __asm__ volatile(instruction " %q0, [%1], #" #size : "=w"(vector), "+l"(*(stream)) : : "memory")

typedef struct {
  int32x4_t biases, multipliers, shifts;
} snugfit_scales;

SNUGFIT_INLINED void snugfit_copy_bytes(int8_t *to, const int8_t *from, int32_t count) {
  __asm__ volatile(
      "wlstp.8 lr, %2, 2f\n"
      "1: vldrb.8 q0, [%1], #16\n"
      "vstrb.8 q0, [%0], #16\n"
      "letp lr, 1b\n"
      "2:"
      : "+&r"(to), "+&r"(from)
      : "r"(count)
      : "lr", "d0", "d1", "memory");
}

SNUGFIT_INLINED void snugfit_fill_bytes(int8_t *to, int8_t byte, int32_t count) {
  __asm__ volatile(
      "wlstp.8 lr, %2, 2f\n"
      "1: vstrb.8 %q1, [%0], #16\n"
      "letp lr, 1b\n"
      "2:"
      : "+&r"(to)
      : "w"(vdupq_n_s8(byte)), "r"(count)
      : "lr", "memory");
}

SNUGFIT_INLINED snugfit_bytes snugfit_load_some(const int8_t *from, int32_t count) {
  return vldrbq_z_s8(from, vctp8q((uint32_t)count));
}

SNUGFIT_INLINED snugfit_bytes snugfit_take_bytes(const int8_t **stream) {
  int8x16_t bytes;
  __asm__ volatile("vldrb.8 %q0, [%1], #16" : "=w"(bytes), "+r"(*stream) : : "memory");
  return bytes;
}

SNUGFIT_INLINED uint32_t snugfit_dot(snugfit_bytes a, snugfit_bytes b) {
  uint32_t sum;
  __asm__ volatile("vmladav.s8 %0, %q1, %q2" : "=Te"(sum) : "w"(a), "w"(b));
  return sum;
}

SNUGFIT_INLINED uint32_t snugfit_add_dot(uint32_t sum, snugfit_bytes a, snugfit_bytes b) {
  return (uint32_t)vmladavaq_s8((int32_t)sum, a, b);
}

SNUGFIT_INLINED snugfit_words snugfit_join_words(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  int32x4_t joined;
  __asm__(
      "vmov %q0[2], %q0[0], %1, %3\n"
      "vmov %q0[3], %q0[1], %2, %4"
      : "=w"(joined)
      : "r"(a), "r"(b), "r"(c), "r"(d));
  return joined;
}

SNUGFIT_INLINED snugfit_words snugfit_add_words(snugfit_words a, snugfit_words b) {
  return vreinterpretq_s32_u32(vaddq_u32(vreinterpretq_u32_s32(a), vreinterpretq_u32_s32(b)));
}

SNUGFIT_INLINED void snugfit_take_products(const int8_t **a, const int8_t **b,
                                           snugfit_words products[2]) {
  int16x8_t left, right;
  SNUGFIT_TAKE(left, "vldrb.s16", 8, a);
  SNUGFIT_TAKE(right, "vldrb.s16", 8, b);
  products[0] = vmullbq_int_s16(left, right);
  products[1] = vmulltq_int_s16(left, right);
}

SNUGFIT_INLINED snugfit_scales snugfit_take_scales(const int8_t **stream) {
  snugfit_scales scales;
  SNUGFIT_TAKE(scales.biases, "vldrw.32", 16, stream);
  SNUGFIT_TAKE(scales.multipliers, "vldrw.32", 16, stream);
  SNUGFIT_TAKE(scales.shifts, "vldrb.s32", 4, stream);
  return scales;
}

SNUGFIT_INLINED snugfit_words snugfit_scale_words(snugfit_words sums, snugfit_scales scales,
                                                  int shortcut) {
  int32x4_t values = snugfit_add_words(sums, scales.biases);
  if (shortcut) return vrshlq_s32(vqrdmulhq_s32(values, scales.multipliers), scales.shifts);
  const int32x4_t right = vandq_s32(scales.shifts, vshrq_n_s32(scales.shifts, 31));
  values = vqrdmulhq_s32(vshlq_s32(values, vsubq_s32(scales.shifts, right)), scales.multipliers);
  /* The shift rounds halves upward, so a negative value that it moves first loses one. */
  return vrshlq_s32(vqaddq_s32(values, vshrq_n_s32(vandq_s32(values, right), 31)), right);
}

/* Results in the low bytes of halves, from even and odd words. */
SNUGFIT_INLINED int16x8_t snugfit_narrow_words(snugfit_words even, const snugfit_words *odd,
                                               int shortcut, const snugfit_range *range) {
  /* The intrinsics for narrowing would first copy their destination. */
  int16x8_t halves = vreinterpretq_s16_s32(even);
  __asm__("vqmovnb.s32 %q0, %q0" : "+w"(halves));
  if (odd) halves = vqmovntq_s32(halves, *odd);
  if (shortcut) {
    halves = vqaddq_n_s16(halves, -128);
    __asm__("vqmovnb.s16 %q0, %q0" : "+w"(halves));
    return halves;
  }
  halves = vmaxq_s16(halves, vdupq_n_s16((int16_t)range->low));
  halves = vminq_s16(halves, vdupq_n_s16((int16_t)range->high));
  return vaddq_n_s16(halves, (int16_t)range->zero_point);
}

SNUGFIT_INLINED void snugfit_put_four(int8_t **stream, snugfit_words scaled, int32_t count,
                                      int shortcut, const snugfit_range *range) {
  const int16x8_t halves = snugfit_narrow_words(scaled, NULL, shortcut, range);
  if (count == 4) {
    __asm__ volatile("vstrb.32 %q1, [%0], #4" : "+l"(*stream) : "w"(halves) : "memory");
  } else {
    vstrbq_p_s32(*stream, vreinterpretq_s32_s16(halves), vctp32q((uint32_t)count));
    *stream += count;
  }
}

SNUGFIT_INLINED void snugfit_put_eight(int8_t **stream, snugfit_words even, snugfit_words odd,
                                       int shortcut, const snugfit_range *range) {
  const int16x8_t halves = snugfit_narrow_words(even, &odd, shortcut, range);
  __asm__ volatile("vstrb.16 %q1, [%0], #8" : "+l"(*stream) : "w"(halves) : "memory");
}

#else

typedef struct {
  int8_t lanes[16];
} snugfit_bytes;

typedef struct {
  uint32_t lanes[4];
} snugfit_words;

/* What turns four channels' sums into results, as it lies in a stream, aligned to a word. */
typedef struct {
  int32_t biases[4], multipliers[4];
  int8_t shifts[4];
} snugfit_scales;

static inline void snugfit_copy_bytes(int8_t *to, const int8_t *from, int32_t count) {
  memcpy(to, from, (size_t)count);
}

static inline void snugfit_fill_bytes(int8_t *to, int8_t byte, int32_t count) {
  memset(to, byte, (size_t)count);
}

/* At most 16 bytes; the other lanes are zero. */
static inline snugfit_bytes snugfit_load_some(const int8_t *from, int32_t count) {
  snugfit_bytes bytes = {{0}};
  memcpy(bytes.lanes, from, (size_t)count);
  return bytes;
}

static inline snugfit_bytes snugfit_take_bytes(const int8_t **stream) {
  *stream += 16;
  return snugfit_load_some(*stream - 16, 16);
}

static inline uint32_t snugfit_add_dot(uint32_t sum, snugfit_bytes a, snugfit_bytes b) {
  for (int lane = 0; lane < 16; ++lane) sum += (uint32_t)(a.lanes[lane] * b.lanes[lane]);
  return sum;
}

static inline uint32_t snugfit_dot(snugfit_bytes a, snugfit_bytes b) {
  return snugfit_add_dot(0, a, b);
}

static inline snugfit_words snugfit_join_words(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  const snugfit_words joined = {{a, b, c, d}};
  return joined;
}

static inline snugfit_words snugfit_add_words(snugfit_words a, snugfit_words b) {
  for (int lane = 0; lane < 4; ++lane) a.lanes[lane] += b.lanes[lane];
  return a;
}

/* The products of eight bytes from each stream: the even ones, then the odd ones. */
static inline void snugfit_take_products(const int8_t **a, const int8_t **b,
                                         snugfit_words products[2]) {
  for (int byte = 0; byte < 8; ++byte) {
    products[byte % 2].lanes[byte / 2] = (uint32_t)(*(*a)++ * *(*b)++);
  }
}

static inline snugfit_scales snugfit_take_scales(const int8_t **stream) {
  /* Not a memcpy: the core needs the alignment, QEMU does not check it, and a sanitizer can. */
  const snugfit_scales scales = *(const snugfit_scales *)(const void *)*stream;
  *stream += sizeof scales;
  return scales;
}

static inline snugfit_words snugfit_scale_words(snugfit_words sums, snugfit_scales scales,
                                                int shortcut) {
  (void)shortcut;
  for (int lane = 0; lane < 4; ++lane) {
    const int32_t sum = (int32_t)(sums.lanes[lane] + (uint32_t)scales.biases[lane]);
    sums.lanes[lane] =
        (uint32_t)snugfit_requantize(sum, scales.multipliers[lane], scales.shifts[lane]);
  }
  return sums;
}

/* Clamps and stores the first `count` lanes. */
static inline void snugfit_put_four(int8_t **stream, snugfit_words scaled, int32_t count,
                                    int shortcut, const snugfit_range *range) {
  (void)shortcut;
  for (int lane = 0; lane < count; ++lane) {
    *(*stream)++ = snugfit_in_range((int32_t)scaled.lanes[lane], range);
  }
}

static inline void snugfit_put_eight(int8_t **stream, snugfit_words even, snugfit_words odd,
                                     int shortcut, const snugfit_range *range) {
  (void)shortcut;
  for (int byte = 0; byte < 8; ++byte) {
    *(*stream)++ = snugfit_in_range((int32_t)(byte % 2 ? odd : even).lanes[byte / 2], range);
  }
}

#endif

#endif
