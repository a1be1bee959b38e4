/* The DSP extension's micro-kernels for two pixels and two fused channel pairs at a time.
 * Their layers take the shortcut.
 *
 * A record is: the first channels' 2 biases, [step][pair] weights, the second channels' 2 biases,
 * the block's first channel, and its scales.
 */
#ifndef SNUGFIT_DSP_FUSED_H
#define SNUGFIT_DSP_FUSED_H

#include "weighted/dsp/convolution.h"

enum { SNUGFIT_DSP_UNROLLED_STEPS = 6 };

/* Two steps of one pixel: 19 cycles for 16 products. */
SNUGFIT_INLINED void snugfit_dsp_two_steps(snugfit_dsp_word *patch, snugfit_dsp_word *weights,
                                           uint32_t sums[4]) {
  const uint32_t a = patch[0], w0 = weights[0], w1 = weights[1];
  const uint32_t b = patch[2], w2 = weights[2], w3 = weights[3];
  snugfit_add_fused_pairs(a, w0, w1, sums);
  snugfit_add_fused_pairs(b, w2, w3, sums);
}

SNUGFIT_OUTLINED void snugfit_dsp_fused_one(const snugfit_dsp_job *job, int8_t *results) {
  snugfit_dsp_word *filters = job->filters;
  do {
    snugfit_dsp_word *patch = job->patches, *const end = job->patches_end;
    const uint32_t low = filters[0], high = filters[1];
    uint32_t sums[4] = {low, low, high, high};
    for (filters += 2; (end - patch) & 14; patch += 2, filters += 2) {
      const uint32_t inputs = patch[0], w0 = filters[0], w1 = filters[1];
      snugfit_add_fused_pairs(inputs, w0, w1, sums);
    }
    for (; patch != end; patch += 16, filters += 16) {
      snugfit_dsp_two_steps(patch, filters, sums);
      snugfit_dsp_two_steps(patch + 4, filters + 4, sums);
      snugfit_dsp_two_steps(patch + 8, filters + 8, sums);
      snugfit_dsp_two_steps(patch + 12, filters + 12, sums);
    }
    int8_t *const block = results + filters[2];
    snugfit_unfuse(sums, filters);
    snugfit_dsp_store_four(0, sums, (snugfit_dsp_scales *)(filters + 3), job->shortcut, block, 1);
    filters += 3 + SNUGFIT_DSP_SCALES_WORDS;
  } while (filters != job->filters_end);
}

#ifdef SNUGFIT_DSP_ALL_REGISTERS

/* The tile takes all 14 registers, which no compiler gives to inline assembly. So this saves and
 * restores them itself, and keeps what else it needs on the stack.
 *
 *   r0  patches     r2, r3  inputs of pixels a and b     r6, r7   sums of channel 0, for a and b
 *   r1  filters     r4, r5  weights of the two pairs     r8, r9   of channel 1
 *                                                        r10, r11 of channel 2
 *                                                        r12, lr  of channel 3
 *
 * A step is 15 cycles for 16 products. Six of them, with the rest of this and the loop that gathers
 * the patches, just fit a code cache of 1 KB.
 */
/* clang-format off */
#define SNUGFIT_TILE_A           "[sp, #0]"
#define SNUGFIT_TILE_B           "[sp, #4]"
#define SNUGFIT_TILE_PATCHES     "[sp, #8]"
#define SNUGFIT_TILE_PATCHES_END "[sp, #12]"
#define SNUGFIT_TILE_FILTERS_END "[sp, #16]"
#define SNUGFIT_TILE_SHORTCUT    "[sp, #20]"
#define SNUGFIT_TILE_SKIPPED     "[sp, #24]"

/* Two loads that write back the same base would not chain, so the bases alternate. */
#define SNUGFIT_TILE_LOADS \
  "ldr r2, [r0], #4\n ldr r4, [r1], #4\n ldr r3, [r0], #4\n ldr r5, [r1], #4\n"

/* The addends are the sums so far. With its loads, a step is 14 instructions of four bytes. */
#define SNUGFIT_TILE_PRODUCTS(b0, a1, b1, b2, a3, b3) \
  "smlad r8,  r2, r4, " #a1 "\n"                      \
  "smlad r9,  r3, r4, " #b1 "\n"                      \
  "sxtb16 r4, r4\n"                                   \
  "smlad r12, r2, r5, " #a3 "\n"                      \
  "smlad lr,  r3, r5, " #b3 "\n"                      \
  "sxtb16 r5, r5\n"                                   \
  "smlad r7,  r3, r4, " #b0 "\n"                      \
  "smlad r6,  r2, r4, r6\n"                           \
  "smlad r11, r3, r5, " #b2 "\n"                      \
  "smlad r10, r2, r5, r10\n"

/* A channel of both pixels, whose blocks of results are at r4 and r5. Its shift is in r3. */
#define SNUGFIT_TILE_RESULTS(SIGNS, channel, a, b, multiplier)           \
  SNUGFIT_DSP_STORE_TWO(SIGNS, a, b, multiplier, multiplier, r3, r3, r0, \
                        "[r4, #" #channel "]", "[r5, #" #channel "]")

#define SNUGFIT_TILE(SIGNS)                                                                       \
  register const void *r0 __asm__("r0") = job;                                                    \
  register int8_t *r1 __asm__("r1") = a, *r2 __asm__("r2") = b;                                   \
  __asm__ volatile(                                                                               \
      ".syntax unified\n"                                                                         \
      "push {r4-r11, lr}\n"                                                                       \
      "ldm r0, {r3-r8}\n"                                                                         \
      "movs r0, #14 * 4\n muls r7, r0, r7\n"                                                      \
      "push {r1-r7}\n"                                                                            \
      "mov r1, r8\n"                                                                              \
      ".balign 4\n"                                                                               \
      /* A block's first step adds to the biases, then jumps into the unrolled loop. */           \
      "1: ldr r6, [r1], #4\n ldr.w r0, " SNUGFIT_TILE_PATCHES "\n ldr r10, [r1], #4\n"            \
      SNUGFIT_TILE_LOADS SNUGFIT_TILE_PRODUCTS(r6, r6, r6, r10, r10, r10)                         \
      "ldr.w r2, " SNUGFIT_TILE_SKIPPED "\n add pc, r2\n nop.n\n"                                 \
      "2: .rept %c[unrolled]\n"                                                                   \
      SNUGFIT_TILE_LOADS SNUGFIT_TILE_PRODUCTS(r7, r8, r9, r11, r12, lr)                          \
      ".endr\n"                                                                                   \
      "ldr r2, " SNUGFIT_TILE_PATCHES_END "\n cmp r0, r2\n bne 2b\n"                              \
      /* As snugfit_unfuse(). */                                                                  \
      "ldr r2, [r1]\n ldr r3, [r1, #4]\n ldr r0, [r1, #8]\n"                                      \
      "ldr r4, " SNUGFIT_TILE_A "\n ldr r5, " SNUGFIT_TILE_B "\n add r4, r0\n add r5, r0\n"       \
      "sub r8, r8, r6\n sub r9, r9, r7\n sub r12, r12, r10\n sub lr, lr, r11\n"                   \
      "add r8, r2, r8, asr #8\n add r9, r2, r9, asr #8\n"                                         \
      "add r12, r3, r12, asr #8\n add lr, r3, lr, asr #8\n"                                       \
      "ldr r2, [r1, #12]\n ldr r3, [r1, #28]\n ldr r0, " SNUGFIT_TILE_SHORTCUT "\n"               \
      SNUGFIT_TILE_RESULTS(SIGNS, 0, r6, r7, r2)                                                  \
      "ldr r2, [r1, #16]\n lsrs r3, #8\n"                                                         \
      SNUGFIT_TILE_RESULTS(SIGNS, 1, r8, r9, r2)                                                  \
      "ldr r2, [r1, #20]\n ldr r8, [r1, #24]\n ldr r9, " SNUGFIT_TILE_FILTERS_END "\n"            \
      "lsrs r3, #8\n" SNUGFIT_TILE_RESULTS(SIGNS, 2, r10, r11, r2)                                \
      "lsrs r3, #8\n" SNUGFIT_TILE_RESULTS(SIGNS, 3, r12, lr, r8)                                 \
      "adds r1, #32\n cmp r1, r9\n bne 1b\n"                                                      \
      "add sp, #28\n"                                                                             \
      "pop {r4-r11, lr}"                                                                          \
      : "+r"(r0), "+r"(r1), "+r"(r2)                                                              \
      : [unrolled] "i"(SNUGFIT_DSP_UNROLLED_STEPS)                                                \
      : "r3", "r12", "cc", "memory")
/* clang-format on */

SNUGFIT_OUTLINED void snugfit_dsp_fused_two(const snugfit_dsp_job *job, int8_t *a, int8_t *b) {
  SNUGFIT_TILE(SNUGFIT_DSP_SIGNED);
}

SNUGFIT_OUTLINED void snugfit_dsp_fused_two_rectified(const snugfit_dsp_job *job, int8_t *a,
                                                      int8_t *b) {
  SNUGFIT_TILE(SNUGFIT_DSP_RECTIFIED);
}

#else

SNUGFIT_OUTLINED void snugfit_dsp_fused_two(const snugfit_dsp_job *job, int8_t *a, int8_t *b) {
  snugfit_dsp_job second = *job;
  ++second.patches, ++second.patches_end;
  snugfit_dsp_fused_one(job, a);
  snugfit_dsp_fused_one(&second, b);
}

#define snugfit_dsp_fused_two_rectified snugfit_dsp_fused_two

#endif

SNUGFIT_INLINED snugfit_dsp_two_pixels *snugfit_dsp_fused_tile(const snugfit_dsp_convolution *p) {
  return p->finish.rectified ? snugfit_dsp_fused_two_rectified : snugfit_dsp_fused_two;
}

#endif
