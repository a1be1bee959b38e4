/* The runs of int16 values with int8 weights, into sums that int32 holds.
 *
 * A tile of dots has two lanes, whose weights are the even and the odd bytes, and a scalar sum for
 * each.
 */
#ifndef SNUGFIT_INT16_RUNS_H
#define SNUGFIT_INT16_RUNS_H

#include "weighted/dsp.h"
#include "weighted/tiled/helium_runs.h"

#define SNUGFIT_PAIR 2 /* the pixels and the lanes of a tile of dots */
/* Without vectors, the registers hold the sums of only one pixel's block. */
#define SNUGFIT_INT16_TILE (SNUGFIT_S32_LANES > 1 ? SNUGFIT_MOST_PIXELS : 1)

#if SNUGFIT_HELIUM_RUNS

/* clang-format off */

#define SNUGFIT_NEXT_INT16(to, pointer) "ldrsh %[" to "], [%[" pointer "]], #2\n"
#define SNUGFIT_TAKE_INT16_TAP(sum, pointer) \
  "vldrh.s32 %q[x], [%[" pointer "]]\n"      \
  "vmul.i32 %q[x], %q[x], %q[w]\n"           \
  "add %[" pointer "], %[stride]\n"          \
  "vadd.i32 %q[" sum "], %q[" sum "], %q[x]\n"

SNUGFIT_HELIUM_SHARED_RUN(snugfit_int16, s32, SNUGFIT_NEXT_INT16, SNUGFIT_FETCH_BYTES, "", "vmla.s32")
SNUGFIT_HELIUM_VECTOR_RUN(snugfit_int16_own, s32, "dls", "le", SNUGFIT_FETCH_BYTES, "",
                          SNUGFIT_TAKE_INT16_TAP, "+&l")

#define SNUGFIT_START_INT16_DOTS         \
  "dlstp.16 lr, %[count]\n"              \
  "1: vldrh.16 %q[w], [%[from]], #16\n"  \
  "vmovlb.s8 %q[even], %q[w]\n"          \
  "vldrh.16 %q[x], [%[p0]], #16\n"       \
  "vmladava.s16 %[s0], %q[x], %q[even]\n"

SNUGFIT_TILE_RUN(snugfit_int16_dots, int32_t) {
  const uint8_t *from = *weights;
  int16x8_t w, even, x, y;
  if (pixels == 2) {
    __asm__ volatile(
        SNUGFIT_START_INT16_DOTS
        "vldrh.16 %q[y], [%[p1]], #16\n"
        "vmladava.s16 %[s2], %q[y], %q[even]\n"
        "vshr.s16 %q[w], %q[w], #8\n"
        "vmladava.s16 %[s1], %q[x], %q[w]\n"
        "vmladava.s16 %[s3], %q[y], %q[w]\n"
        "letp lr, 1b"
        : [s0] "+&Te"(sums[0]), [s1] "+&Te"(sums[1]), [s2] "+&Te"(sums[2]), [s3] "+&Te"(sums[3]),
          [p0] "+&r"(values[0]), [p1] "+&r"(values[1]), [from] "+&r"(from),
          [w] "=&w"(w), [even] "=&w"(even), [x] "=&w"(x), [y] "=&w"(y)
        : [count] "r"(count) : SNUGFIT_RUN_CLOBBERS);
  } else {
    __asm__ volatile(
        SNUGFIT_START_INT16_DOTS
        "vshr.s16 %q[w], %q[w], #8\n"
        "vmladava.s16 %[s1], %q[x], %q[w]\n"
        "letp lr, 1b"
        : [s0] "+&Te"(sums[0]), [s1] "+&Te"(sums[1]), [p0] "+&r"(values[0]), [from] "+&r"(from),
          [w] "=&w"(w), [even] "=&w"(even), [x] "=&w"(x)
        : [count] "r"(count) : SNUGFIT_RUN_CLOBBERS);
  }
  *weights += count * lanes, (void)stride;
}

/* clang-format on */

#else

SNUGFIT_SHARED_RUN(snugfit_int16, s32, int16_t, int8_t, s32, snugfit_widen_s32, SNUGFIT_AS_LOADED)

/* One input of each pixel. */
SNUGFIT_INLINED void snugfit_int16_dot_step(int32_t *sums, int pixels, uint8_t **values,
                                            const uint8_t **weights) {
  const int32_t even = (int8_t)(*weights)[0], odd = (int8_t)(*weights)[1];
  SNUGFIT_EACH(i, pixels) {
    const int32_t x = *(const int16_t *)values[i];
    sums[2 * i] += x * even, sums[2 * i + 1] += x * odd;
    values[i] += sizeof(int16_t);
  }
  *weights += SNUGFIT_PAIR;
}

#if defined(SNUGFIT_DSP) && SNUGFIT_UNALIGNED

#define SNUGFIT_TAKE_WORD(word, pointer) \
  __asm__ volatile("ldr %0, [%1], #4" : "=&r"(word), "+r"(pointer) : : "memory")

/* Two inputs of each pixel. */
SNUGFIT_INLINED void snugfit_int16_dot_steps(int32_t *sums, int pixels, uint8_t **values,
                                             const uint8_t **weights) {
  uint32_t word, x[SNUGFIT_PAIR];
  SNUGFIT_TAKE_WORD(word, *weights);
  SNUGFIT_EACH(i, pixels) SNUGFIT_TAKE_WORD(x[i], values[i]);
  SNUGFIT_EACH(j, SNUGFIT_PAIR) {
    const uint32_t w = j ? snugfit_odd_bytes(word) : snugfit_even_bytes(word);
    SNUGFIT_EACH(i, pixels) {
      __asm__ volatile("smlad %0, %1, %2, %0" : "+r"(sums[2 * i + j]) : "r"(x[i]), "r"(w));
    }
  }
}

SNUGFIT_INLINED void snugfit_int16_tap(int32_t *sums, const uint8_t *values,
                                       const uint8_t **weights) {
  uint32_t low, high, even, odd;
  __asm__ volatile(
      "ldr %[low], [%[values]]\n\t"
      "ldr %[high], [%[values], #4]\n\t"
      "ldr %[odd], [%[weights]], #4\n\t"
      "sxtb16 %[even], %[odd]\n\t"
      "sxtb16 %[odd], %[odd], ror #8\n\t"
      "smlabb %[s0], %[low], %[even], %[s0]\n\t"
      "smlatb %[s1], %[low], %[odd], %[s1]\n\t"
      "smlabt %[s2], %[high], %[even], %[s2]\n\t"
      "smlatt %[s3], %[high], %[odd], %[s3]"
      : [s0] "+r"(sums[0]), [s1] "+r"(sums[1]), [s2] "+r"(sums[2]), [s3] "+r"(sums[3]),
        [weights] "+r"(*weights), [low] "=&r"(low), [high] "=&r"(high), [even] "=r"(even),
        [odd] "=&r"(odd)
      : [values] "r"(values)
      : "memory");
}

/* For one pixel. Most filters are three wide, and those need no loop. */
SNUGFIT_TILE_RUN(snugfit_int16_own, int32_t) {
  const uint8_t *tap = values[0];
  if (!SNUGFIT_RARELY(count != 3)) {
    SNUGFIT_EACH(step, 3) snugfit_int16_tap(sums, tap + step * stride, weights);
    return;
  }
  for (;; tap += stride) {
    snugfit_int16_tap(sums, tap, weights);
    if (!--count) break;
  }
  (void)pixels, (void)lanes;
}

#else

SNUGFIT_INLINED void snugfit_int16_dot_steps(int32_t *sums, int pixels, uint8_t **values,
                                             const uint8_t **weights) {
  SNUGFIT_EACH(n, 2) snugfit_int16_dot_step(sums, pixels, values, weights);
}

SNUGFIT_OWN_RUN(snugfit_int16, s32, int16_t, int8_t, s32, snugfit_widen_s32, SNUGFIT_AS_LOADED,
                snugfit_widen_s16_s32)

#endif

/* Eight inputs a turn, and then the bits of what is left, so that a short run needs no loop. */
SNUGFIT_TILE_RUN(snugfit_int16_dots, int32_t) {
  for (; count >= 8; count -= 8) {
    SNUGFIT_EACH(step, 4) snugfit_int16_dot_steps(sums, pixels, values, weights);
    SNUGFIT_OPAQUE(count);
  }
  if (count & 4) SNUGFIT_EACH(step, 2) snugfit_int16_dot_steps(sums, pixels, values, weights);
  if (SNUGFIT_RARELY(count & 3)) {
    if (count & 2) snugfit_int16_dot_steps(sums, pixels, values, weights);
    if (count & 1) snugfit_int16_dot_step(sums, pixels, values, weights);
  }
  (void)lanes, (void)stride;
}

#endif

/* Into sums of 64 bits, by way of parts. int32 holds 256 products of up to 2^22. */
SNUGFIT_TILE_RUN(snugfit_int16_long_dots, int64_t) {
  for (int32_t done = 0; done < count; done += 256) {
    int32_t parts[SNUGFIT_PAIR * SNUGFIT_PAIR];
    uint8_t *from[SNUGFIT_PAIR];
    SNUGFIT_EACH(i, SNUGFIT_PAIR * SNUGFIT_PAIR) parts[i] = 0;
    SNUGFIT_EACH(i, pixels) from[i] = values[i] + done * sizeof(int16_t);
    snugfit_int16_dots(parts, pixels, lanes, from, weights, snugfit_smaller(count - done, 256),
                       stride);
    SNUGFIT_EACH(i, pixels * lanes) sums[i] += parts[i];
  }
}

#endif
