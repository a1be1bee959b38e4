/* A fully connected layer of one vector for the DSP extension, which widens its inputs once, in
 * `patches`. Some of its channels are fused. */
#include "weighted/dsp/pointwise.h"

typedef snugfit_dsp_pointwise snugfit_pointwise_int8_dsp_widened_params;

/* The fused blocks of one vector. Assembly reads these in order. */
typedef struct {
  snugfit_dsp_word *patches;
  snugfit_dsp_word *loose_end; /* of the inputs that fill no turn of the unrolled loop */
  uint32_t multiplier, shift;
  int32_t shortcut;
  int8_t *results_end;
  int8_t *tight_end; /* the same if there are no loose inputs, and otherwise NULL */
  snugfit_dsp_word *patches_end;
  int8_t *results;
} snugfit_dsp_widened_job;

#ifdef SNUGFIT_DSP_ALL_REGISTERS

/* Like the convolution's tile, this saves and restores the registers itself.
 *
 *   r0  patches     r2 to r7   inputs and weights     r12  the end of the patches
 *   r1  filters     r8 to r11  sums                   lr   results
 *
 * r0 and r1 point at the last word that was read, so that a turn's last loads can advance them.
 * The usual path, with the kernel below, just fits a code cache of 1 KB, so the rest lies after it.
 */
/* clang-format off */
#define SNUGFIT_VECTOR_PATCHES     "[sp, #0]"
#define SNUGFIT_VECTOR_LOOSE_END   "[sp, #4]"
#define SNUGFIT_VECTOR_MULTIPLIER  "[sp, #8]"
#define SNUGFIT_VECTOR_SHIFT       "[sp, #12]"
#define SNUGFIT_VECTOR_SHORTCUT    "[sp, #16]"
#define SNUGFIT_VECTOR_RESULTS_END "[sp, #20]"
#define SNUGFIT_VECTOR_TIGHT_END   "[sp, #24]"

#define SNUGFIT_VECTOR_BIASES \
  "ldr r8, [r1, #4]\n ldr r9, [r1, #4]\n ldr r10, [r1, #8]\n ldr r11, [r1, #8]!\n"

/* As snugfit_add_fused_pairs(). */
#define SNUGFIT_VECTOR_STEP(inputs, low, high)                              \
  "smlad r9, " #inputs ", " #low ", r9\n sxtb16 " #low ", " #low "\n"       \
  "smlad r11, " #inputs ", " #high ", r11\n sxtb16 " #high ", " #high "\n"  \
  "smlad r8, " #inputs ", " #low ", r8\n"                                   \
  "smlad r10, " #inputs ", " #high ", r10\n"

/* Four inputs: 19 cycles for 16 products. */
#define SNUGFIT_VECTOR_WORD(n, advance)                                              \
  "ldr r2, [r0, #8 * " #n " + 4]\n"                                                  \
  "ldr r3, [r1, #16 * " #n " + 4]\n ldr r4, [r1, #16 * " #n " + 8]\n"                \
  "ldr r5, [r0, #8 * " #n " + 8]" advance "\n"                                       \
  "ldr r6, [r1, #16 * " #n " + 12]\n ldr r7, [r1, #16 * " #n " + 16]" advance "\n"   \
  SNUGFIT_VECTOR_STEP(r2, r3, r4) SNUGFIT_VECTOR_STEP(r5, r6, r7)

/* The `shortcut` is in r2. */
#define SNUGFIT_VECTOR_RESULTS(a, b, a_multiplier, b_multiplier, a_shift, b_shift)                  \
  SNUGFIT_DSP_STORE_TWO(SNUGFIT_DSP_SIGNED, a, b, a_multiplier, b_multiplier, a_shift, b_shift, r2, \
                        "[lr], #1", "[lr], #1")

SNUGFIT_OUTLINED snugfit_dsp_word *snugfit_dsp_widened_blocks(const snugfit_dsp_widened_job *job,
                                                              snugfit_dsp_word *filters) {
  register const void *r0 __asm__("r0") = job;
  register snugfit_dsp_word *r1 __asm__("r1") = filters;
  __asm__ volatile(
      ".syntax unified\n"
      "push {r4-r11, lr}\n"
      "ldm r0, {r2-r8, r12, lr}\n"
      "subs r2, #4\n subs r3, #4\n sub r12, #4\n subs r1, #4\n"
      "push {r2-r8}\n"
      "mov r0, r2\n cmp r8, #0\n beq 6f\n"
      ".balign 4\n"
      "1:" SNUGFIT_VECTOR_BIASES
      "2:" SNUGFIT_VECTOR_WORD(0, "") SNUGFIT_VECTOR_WORD(1, "") SNUGFIT_VECTOR_WORD(2, "")
      SNUGFIT_VECTOR_WORD(3, "") SNUGFIT_VECTOR_WORD(4, "") SNUGFIT_VECTOR_WORD(5, "")
      SNUGFIT_VECTOR_WORD(6, "") SNUGFIT_VECTOR_WORD(7, "!")
      "3: cmp r0, r12\n bne 2b\n"
      /* As snugfit_dsp_store_fused(). */
      "ldr r6, [r1, #4]\n ldr r7, [r1, #8]!\n ldr r0, " SNUGFIT_VECTOR_PATCHES "\n"
      "ldr r4, " SNUGFIT_VECTOR_MULTIPLIER "\n ldr r5, " SNUGFIT_VECTOR_SHIFT "\n"
      "ldr r2, " SNUGFIT_VECTOR_SHORTCUT "\n ldr r3, " SNUGFIT_VECTOR_TIGHT_END "\n"
      "sub r9, r9, r8\n sub r11, r11, r10\n add r9, r6, r9, asr #8\n add r11, r7, r11, asr #8\n"
      "cbz r4, 5f\n"
      SNUGFIT_VECTOR_RESULTS(r8, r9, r4, r4, r5, r5)
      SNUGFIT_VECTOR_RESULTS(r10, r11, r4, r4, r5, r5)
      "4: cmp lr, r3\n blo 1b\n"
      "ldr r3, " SNUGFIT_VECTOR_RESULTS_END "\n cmp lr, r3\n bne 6f\n"
      "b 8f\n"
      /* A scale for each channel. */
      "5: ldr r6, [r1, #4]\n ldr r7, [r1, #8]\n ldr r4, [r1, #20]!\n lsrs r5, r4, #8\n"
      SNUGFIT_VECTOR_RESULTS(r8, r9, r6, r7, r4, r5)
      "ldr r6, [r1, #-8]\n ldr r7, [r1, #-4]\n lsrs r4, #16\n lsrs r5, #16\n"
      SNUGFIT_VECTOR_RESULTS(r10, r11, r6, r7, r4, r5)
      "b 4b\n"
      /* A block that begins with loose inputs. */
      "6:" SNUGFIT_VECTOR_BIASES
      "7:" SNUGFIT_VECTOR_WORD(0, "!")
      "ldr r2, " SNUGFIT_VECTOR_LOOSE_END "\n cmp r0, r2\n bne 7b\n"
      "b 3b\n"
      "8: adds r1, #4\n add sp, #28\n pop {r4-r11, lr}"
      : "+r"(r0), "+r"(r1)
      :
      : "r2", "r3", "r12", "cc", "memory");
  return r1;
}
/* clang-format on */

#else

SNUGFIT_OUTLINED snugfit_dsp_word *snugfit_dsp_widened_blocks(const snugfit_dsp_widened_job *job,
                                                              snugfit_dsp_word *filters) {
  for (int8_t *results = job->results; results != job->results_end; results += 4) {
    const uint32_t low = filters[0], high = filters[1];
    uint32_t sums[4] = {low, low, high, high};
    filters += 2;
    for (snugfit_dsp_word *patch = job->patches; patch != job->patches_end; ++patch, filters += 2) {
      const uint32_t inputs = patch[0], w0 = filters[0], w1 = filters[1];
      snugfit_add_fused_pairs(inputs, w0, w1, sums);
    }
    filters =
        snugfit_dsp_store_fused(sums, filters, job->multiplier, job->shift, job->shortcut, results);
  }
  return filters;
}

#endif

SNUGFIT_INLINED uint32_t *snugfit_dsp_widen_word(uint32_t *patch, uint32_t word) {
  patch[0] = snugfit_even_bytes(word);
  patch[1] = snugfit_odd_bytes(word);
  return patch + 2;
}

SNUGFIT_KERNEL void snugfit_pointwise_int8_dsp_widened(
    const snugfit_pointwise_int8_dsp_widened_params *p, int32_t first, int32_t end,
    const void *input, const void *filters, void *patches, void *output) {
  const int32_t depth = p->depth;
  const int8_t *const values = input;
  uint32_t *const words = patches, *patch = words;
  (void)first, (void)end;
  if (depth & 3) patch = snugfit_dsp_widen_word(patch, snugfit_dsp_head(values, depth));
  for (const int8_t *at = values + (depth & 3); at != values + depth; at += 4) {
    patch = snugfit_dsp_widen_word(patch, snugfit_four_inputs(at));
  }
  const ptrdiff_t loose = (patch - words) & 15;
  int8_t *const rest = (int8_t *)output + p->fused;
  const snugfit_dsp_widened_job job = {.patches = words,
                                       .loose_end = words + loose,
                                       .multiplier = (uint32_t)p->multiplier,
                                       .shift = (uint32_t)p->shift,
                                       .shortcut = p->finish.shortcut,
                                       .results_end = rest,
                                       .tight_end = loose ? NULL : rest,
                                       .patches_end = patch,
                                       .results = output};
  snugfit_dsp_word *const unfused = snugfit_dsp_widened_blocks(&job, filters);
  if (p->fused < p->channels) snugfit_dsp_pointwise_unfused(p, values, unfused, rest);
  if (p->finish.clamped) snugfit_dsp_clamp(&p->finish.range, output, p->channels);
}
