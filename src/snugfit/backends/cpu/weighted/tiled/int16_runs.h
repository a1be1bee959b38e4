/* The runs of int16 values with int8 weights, into sums that int32 holds.
 *
 * A tile of dots has two lanes, whose weights are the even and the odd bytes, and a scalar sum for
 * each.
 */
#ifndef SNUGFIT_INT16_RUNS_H
#define SNUGFIT_INT16_RUNS_H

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
#define SNUGFIT_TAKE_INT16(sum, block) "vmla.s32 %q[" sum "], %q[w], %[a]\n"
#define SNUGFIT_TAKE_OWN_INT16(sum, block)      \
  "vldrh.s32 %q[x], [%[p0], #8 * " block "]\n"  \
  "vmul.i32 %q[x], %q[x], %q[w]\n"              \
  "vadd.i32 %q[" sum "], %q[" sum "], %q[x]\n"

SNUGFIT_HELIUM_ACROSS(snugfit_int16_shared, s32, SNUGFIT_NEXT_INT16("a", "p0"), SNUGFIT_FETCH_BYTES,
                      "", SNUGFIT_TAKE_INT16, "", "+&r")
SNUGFIT_HELIUM_ACROSS(snugfit_int16_own, s32, "", SNUGFIT_FETCH_BYTES, "",
                      SNUGFIT_TAKE_OWN_INT16, SNUGFIT_NEXT_TAP, "+&l")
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

/* An unoptimized build may lack the registers. */
#if defined(SNUGFIT_DSP_ALL_REGISTERS) && SNUGFIT_UNALIGNED && defined(__OPTIMIZE__)

/* clang-format off */

/* `second` keeps or drops the text that is for a second pixel. */
#define SNUGFIT_KEPT(text) text
#define SNUGFIT_DROPPED(text)

#define SNUGFIT_TWO_INT16_STEPS(second)                                                    \
  "ldr %[w], [%[from]], #4\n"                                                              \
  "ldr %[x], [%[p0]], #4\n"           second("ldr %[y], [%[p1]], #4\n")                    \
  "sxtb16 %[even], %[w]\n"                                                                 \
  "sxtb16 %[w], %[w], ror #8\n"                                                            \
  "smlad %[s0], %[x], %[even], %[s0]\n" second("smlad %[s2], %[y], %[even], %[s2]\n")      \
  "smlad %[s1], %[x], %[w], %[s1]\n"    second("smlad %[s3], %[y], %[w], %[s3]\n")

/* Eight steps a turn, and then the bits of what is left, so that a short run needs no loop. */
#define SNUGFIT_INT16_STEPS(second)                                                        \
  "subs %[count], #8\n"                                                                    \
  "bmi 2f\n"                                                                               \
  "1:" SNUGFIT_TWO_INT16_STEPS(second) SNUGFIT_TWO_INT16_STEPS(second)                     \
  SNUGFIT_TWO_INT16_STEPS(second) SNUGFIT_TWO_INT16_STEPS(second)                          \
  "subs %[count], #8\n"                                                                    \
  "bpl 1b\n"                                                                               \
  "lsls %[x], %[count], #29\n"                                                             \
  "beq 5f\n"                                                                               \
  "2: lsls %[count], %[count], #30\n" /* leaves bit 2 in C, and bit 1 in N */              \
  "bcc 3f\n"                                                                               \
  SNUGFIT_TWO_INT16_STEPS(second) SNUGFIT_TWO_INT16_STEPS(second)                          \
  "3: beq 5f\n"                                                                            \
  "bpl 4f\n"                                                                               \
  SNUGFIT_TWO_INT16_STEPS(second)                                                          \
  "lsls %[count], %[count], #1\n"                                                          \
  "beq 5f\n"                                                                               \
  "4: ldrsb %[w], [%[from], #1]\n"                                                         \
  "ldrsb %[even], [%[from]], #2\n"                                                         \
  "ldrsh %[x], [%[p0]]\n"               second("ldrsh %[y], [%[p1]]\n")                    \
  "mla %[s0], %[x], %[even], %[s0]\n"   second("mla %[s2], %[y], %[even], %[s2]\n")        \
  "mla %[s1], %[x], %[w], %[s1]\n"      second("mla %[s3], %[y], %[w], %[s3]\n")           \
  "5:"

#define SNUGFIT_INT16_OPERANDS                                                             \
  [s0] "+r"(s0), [s1] "+r"(s1), [p0] "+r"(p0), [from] "+r"(from), [count] "+r"(left),      \
  [w] "=r"(w), [even] "=r"(even), [x] "=r"(x)

/* A pair takes all that a frame pointer and a reserved r9 leave. GCC may fail to find that many
 * registers unless they are named. */
SNUGFIT_TILE_RUN(snugfit_int16_dots, int32_t) {
  register int32_t s0 __asm__("r0") = sums[0], s1 __asm__("r1") = sums[1];
  register int32_t left __asm__("r2") = count;
  register const uint8_t *from __asm__("r3") = *weights, *p0 __asm__("r4") = values[0];
  register uint32_t w __asm__("r8"), even __asm__("r12"), x __asm__("lr");
  if (pixels == 2) {
    register int32_t s2 __asm__("r5") = sums[2], s3 __asm__("r6") = sums[3];
    register const uint8_t *p1 __asm__("r10") = values[1];
    register uint32_t y __asm__("r11");
    __asm__ volatile(SNUGFIT_INT16_STEPS(SNUGFIT_KEPT)
                     : SNUGFIT_INT16_OPERANDS, [s2] "+r"(s2), [s3] "+r"(s3), [p1] "+r"(p1), [y] "=r"(y)
                     : : "cc", "memory");
    sums[2] = s2, sums[3] = s3;
  } else {
    __asm__ volatile(SNUGFIT_INT16_STEPS(SNUGFIT_DROPPED)
                     : SNUGFIT_INT16_OPERANDS : : "cc", "memory");
  }
  sums[0] = s0, sums[1] = s1, *weights = from;
  (void)lanes, (void)stride;
}

/* clang-format on */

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

SNUGFIT_TILE_RUN(snugfit_int16_own, int32_t) {
  const uint8_t *tap = values[0];
  if (count == 3) { /* most filters are that wide */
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

SNUGFIT_INLINED void snugfit_int16_dot_step(int32_t *sums, int pixels, uint8_t **values,
                                            const uint8_t *weights, int step) {
  const int32_t even = (int8_t)weights[2 * step], odd = (int8_t)weights[2 * step + 1];
  SNUGFIT_EACH(i, pixels) {
    const int32_t x = ((const int16_t *)values[i])[step];
    sums[2 * i] += x * even, sums[2 * i + 1] += x * odd;
  }
  SNUGFIT_BARRIER();
}

SNUGFIT_TILE_RUN(snugfit_int16_dots, int32_t) {
  for (; count >= 4; count -= 4) {
    SNUGFIT_EACH(step, 4) snugfit_int16_dot_step(sums, pixels, values, *weights, step);
    snugfit_advance(values, pixels, 4 * sizeof(int16_t), weights, 4 * SNUGFIT_PAIR);
  }
  for (; count > 0; --count) {
    snugfit_int16_dot_step(sums, pixels, values, *weights, 0);
    snugfit_advance(values, pixels, sizeof(int16_t), weights, SNUGFIT_PAIR);
  }
  (void)lanes, (void)stride;
}

SNUGFIT_OWN_RUN(snugfit_int16, s32, int16_t, int8_t, s32, snugfit_widen_s32, SNUGFIT_AS_LOADED,
                snugfit_widen_s16_s32)

#endif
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
