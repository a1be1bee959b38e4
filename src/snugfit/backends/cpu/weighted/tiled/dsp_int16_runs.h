/* The runs of int16_runs.h in Arm's DSP extension. */
#ifndef SNUGFIT_DSP_INT16_RUNS_H
#define SNUGFIT_DSP_INT16_RUNS_H

#include "weighted/tiled/helium_runs.h"

/* An unoptimized or position-independent build may lack the registers. */
#if !SNUGFIT_HELIUM_RUNS && defined(SNUGFIT_DSP_ALL_REGISTERS) && SNUGFIT_UNALIGNED && \
    defined(__OPTIMIZE__)
#define SNUGFIT_DSP_RUNS

/* clang-format off */

/* Two steps and one step of the first pixel and block. p1 points to a second pixel or block, if
 * there is one: `load` reads it to y among the other loads, and `add` adds its products. */
#define SNUGFIT_TWO_STEPS(load, add)    \
  "ldr %[w], [%[from]], #4\n"           \
  "ldr %[x], [%[p0]], #4\n" load        \
  "sxtb16 %[even], %[w]\n"              \
  "sxtb16 %[w], %[w], ror #8\n"         \
  "smlad %[s0], %[x], %[even], %[s0]\n" \
  "smlad %[s1], %[x], %[w], %[s1]\n" add
#define SNUGFIT_ONE_STEP(load, add)   \
  "ldrsb %[w], [%[from], #1]\n"       \
  "ldrsb %[even], [%[from]], #2\n"    \
  "ldrsh %[x], [%[p0]]\n" load        \
  "mla %[s0], %[x], %[even], %[s0]\n" \
  "mla %[s1], %[x], %[w], %[s1]\n" add

/* Eight steps a turn, and then the bits of what is left, so that a short run needs no loop. A tile
 * takes all that a frame pointer and a reserved r9 leave, and GCC may fail to find that many
 * registers unless they are named. */
#define SNUGFIT_DSP_PAIRS(two, one, ...)                                                \
  register int32_t s0 __asm__("r0") = sums[0], s1 __asm__("r1") = sums[1];              \
  register int32_t left __asm__("r2") = count;                                          \
  register const uint8_t *from __asm__("r3") = *weights, *p0 __asm__("r4") = values[0]; \
  register uint32_t w __asm__("r8"), even __asm__("r12"), x __asm__("lr");              \
  __asm__ volatile(                                                                     \
      "subs %[left], #8\n"                                                              \
      "bmi 2f\n"                                                                        \
      "1:" two two two two                                                              \
      "subs %[left], #8\n"                                                              \
      "bpl 1b\n"                                                                        \
      "lsls %[x], %[left], #29\n"                                                       \
      "beq 5f\n"                                                                        \
      "2: lsls %[left], %[left], #30\n" /* leaves bit 2 in C, and bit 1 in N */         \
      "bcc 3f\n" two two                                                                \
      "3: beq 5f\n"                                                                     \
      "bpl 4f\n" two                                                                    \
      "lsls %[left], %[left], #1\n"                                                     \
      "beq 5f\n"                                                                        \
      "4:" one                                                                          \
      "5:"                                                                              \
      : [s0] "+r"(s0), [s1] "+r"(s1), [from] "+r"(from), [left] "+r"(left),             \
        [w] "=r"(w), [even] "=r"(even), [x] "=r"(x), __VA_ARGS__                        \
      : : "cc", "memory");                                                              \
  sums[0] = s0, sums[1] = s1, *weights = from, (void)pixels, (void)lanes, (void)stride

#define SNUGFIT_DSP_TWO_PAIRS(pointer, add_two, load_one, add_one)                            \
  register int32_t s2 __asm__("r5") = sums[2], s3 __asm__("r6") = sums[3];                    \
  register const uint8_t *p1 __asm__("r10") = pointer;                                        \
  register uint32_t y __asm__("r11");                                                         \
  SNUGFIT_DSP_PAIRS(SNUGFIT_TWO_STEPS("ldr %[y], [%[p1]], #4\n", add_two),                    \
                    SNUGFIT_ONE_STEP(load_one, add_one),                                      \
                    [p0] "+r"(p0), [p1] "+r"(p1), [s2] "+r"(s2), [s3] "+r"(s3), [y] "=r"(y)); \
  sums[2] = s2, sums[3] = s3

SNUGFIT_TILE_RUN(snugfit_int16_dots, int32_t) {
  if (pixels == 2) {
    SNUGFIT_DSP_TWO_PAIRS(values[1],
                          "smlad %[s2], %[y], %[even], %[s2]\n"
                          "smlad %[s3], %[y], %[w], %[s3]\n",
                          "ldrsh %[y], [%[p1]]\n",
                          "mla %[s2], %[y], %[even], %[s2]\n"
                          "mla %[s3], %[y], %[w], %[s3]\n");
  } else {
    SNUGFIT_DSP_PAIRS(SNUGFIT_TWO_STEPS("", ""), SNUGFIT_ONE_STEP("", ""), [p0] "+r"(p0));
  }
}

#define SNUGFIT_PAIRS_ACROSS 2
SNUGFIT_TILE_RUN(snugfit_int16_dots_across, int32_t) {
  SNUGFIT_DSP_TWO_PAIRS(weights[1],
                        "sxtb16 %[even], %[y]\n"
                        "sxtb16 %[y], %[y], ror #8\n"
                        "smlad %[s2], %[x], %[even], %[s2]\n"
                        "smlad %[s3], %[x], %[y], %[s3]\n",
                        "ldrsb %[y], [%[p1]]\n",
                        "ldrsb %[w], [%[p1], #1]\n"
                        "mla %[s2], %[x], %[y], %[s2]\n"
                        "mla %[s3], %[x], %[w], %[s3]\n");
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

#define SNUGFIT_HALVES_TURN 8
SNUGFIT_INLINED void snugfit_int16_halves_turn(int64_t *sums, int pixels, uint8_t **values,
                                               const uint8_t *weights) {
  SNUGFIT_EACH(step, 4) {
    uint32_t x[2];
    const uint32_t w = snugfit_load_word(weights + 4 * step);
    SNUGFIT_EACH(i, pixels) x[i] = snugfit_load_word(values[i] + 4 * step);
    SNUGFIT_BARRIER();
    SNUGFIT_EACH(i, pixels)
    __asm__ volatile("smlald %Q0, %R0, %1, %2" : "+r"(sums[i]) : "r"(w), "r"(x[i]));
  }
}

#endif

#endif
