/* The products of two pixels at a time, for layers that take the shortcut.
 *
 * Only even registers can accumulate a dot product, and 2 pixels by 4 channels need all eight. With
 * the pointers that is every register but r9, which firmware may reserve. No compiler leaves that
 * many to inline assembly, so this saves and restores them itself. A naked function would not do:
 * GCC and clang both add a stack protector's code to one. Its plain C twin is
 * snugfit_helium_multiply_any().
 *
 *   r0 r2 r4 r6     the first pixel's sums       q0 q1   weights, then biases and scales
 *   r8 r10 r12 lr   the second's                 q2 q3   the pixels' inputs, then their sums
 *   r1              filters                      q4 q5   their first vectors of inputs
 *   r7              the first pixel's results    q6 q7   the clamp
 *   r3 r5           the pixels' inputs, then the second's results and the zero point
 *   r11             where the innermost loop ends
 */
#ifndef SNUGFIT_HELIUM_PAIRS_H
#define SNUGFIT_HELIUM_PAIRS_H

#include "weighted/helium/finish.h"

/* The assembly relies on the order of the fields. */
typedef struct {
  int32_t head, rest; /* inputs: 1 to 16, and then a multiple of 16 */
  int32_t step;       /* from one pixel's inputs to the next one's */
  int32_t channels;   /* none, or at least 4. The last block may repeat some of the one before. */
  int32_t pitch;      /* from one pixel's results to the next one's */
  snugfit_helium_finish finish;
  int32_t first; /* the channel to begin with */
  /* Up to 3 more channels, in a block at this offset that has weights only for them. */
  int32_t loose, loose_offset;
  /* Whether the whole blocks lack their scales and share these, as a lone pixel's may. */
  int32_t uniform;
  snugfit_scales scales;
  int32_t is_unsigned; /* in an asymmetric layer: the values, the weights and their zero points */
} snugfit_helium_products;

#ifdef SNUGFIT_HELIUM_ASSEMBLY

/* clang-format off */

/* The frame: filters, the table's first six fields, and then these. */
#define SNUGFIT_PITCH_AND_ZERO "[sp, #20]"
#define SNUGFIT_RESTS "[sp, #28]"
#define SNUGFIT_NEXT_PAIR "[sp, #36]"
#define SNUGFIT_LAST_BLOCK "[sp, #44]"
#define SNUGFIT_PAIRS_LEFT "[sp, #48]"
#define SNUGFIT_LAST_INPUTS "[sp, #56]" /* of both pixels, in an asymmetric layer */

/* From halfway through a block's finish: q2 has had its biases from q0 and its multipliers from q1.
 * Goes to `block` for the next one, or to `step_back` for a last one that overlaps. */
#define SNUGFIT_END_BLOCK(last, block, step_back) \
  "vadd.i32 q3, q3, q0\n"                         \
  "vqrdmulh.s32 q3, q3, q1\n"                     \
  "vldrw.32 q0, [r1], #16\n"                      \
  "vqrdmlash.s32 q2, q0, r5\n"                    \
  "vmax.s32 q2, q2, q6\n"                         \
  "vqrdmlash.s32 q3, q0, r5\n"                    \
  "vmin.s32 q2, q2, q7\n"                         \
  "vstrb.32 q2, [r7], #4\n"                       \
  "vmax.s32 q3, q3, q6\n"                         \
  "subs r2, " last ", r7\n"                       \
  "vmin.s32 q3, q3, q7\n"                         \
  "vstrb.32 q3, [r3], #4\n"                       \
  "bpl " block "\n"                               \
  "adds r2, #4\n"                                 \
  "mov r7, " last "\n"                            \
  "bne " step_back "\n"                           \
  "ldr r0, " SNUGFIT_PAIRS_LEFT "\n"              \
  "ldrd r2, r7, " SNUGFIT_NEXT_PAIR "\n"          \
  "subs r0, #1\n"                                 \
  "str r0, " SNUGFIT_PAIRS_LEFT "\n"              \
  "bne 1b\n"

#define SNUGFIT_DOT(TYPE, operands) "vmladav." TYPE "8 " operands "\n"
#define SNUGFIT_ADD_DOT(TYPE, operands) "vmladava." TYPE "8 " operands "\n"

/* A function's body, for bytes of TYPE "s" or "u". Each pair begins with PREPARE. AFTER_ONE and
 * AFTER_MORE lead from the products of one vector, or of more, to SNUGFIT_END_BLOCK. */
#define SNUGFIT_PAIRS(TYPE, PREPARE, AFTER_ONE, AFTER_MORE)                                       \
  register const void *r0 __asm__("r0") = p, *r1 __asm__("r1") = filters;                         \
  register const void *r2 __asm__("r2") = values, *r3 __asm__("r3") = results;                    \
  register int32_t r12 __asm__("r12") = pairs;                                                    \
  __asm__ volatile(                                                                               \
      "push {r4-r8, r10, r11, lr}\n"                                                              \
      "vpush {d8-d15}\n"                                                                          \
      "str r12, [sp, #-16]!\n"                                                                    \
      "ldm r0, {r4-r8, r10, r12, lr}\n"                                                           \
      "sub sp, #20\n"                                                                             \
      "vctp.8 r4\n"                                                                               \
      "subs r7, #4\n"                                                                             \
      "vdup.32 q6, r12\n"                                                                         \
      "push {r1, r4-r8, r10}\n"                                                                   \
      "vdup.32 q7, lr\n"                                                                          \
      "mov r7, r3\n"                                                                              \
                                                                                                  \
      /* A pair, whose first pixel's inputs are at r2. */                                         \
      "1: ldm sp, {r1, r3, r4, r6, r8, r10}\n"                                                    \
      "adds r5, r2, r6\n"                                                                         \
      "vpstt\n"                                                                                   \
      "vldrbt.8 q4, [r2]\n"                                                                       \
      "vldrbt.8 q5, [r5]\n"                                                                       \
      "add r6, r5\n"                                                                              \
      "add r10, r7, r10, lsl #1\n"                                                                \
      "add r11, r7, r8\n"                                                                         \
      "strd r6, r10, " SNUGFIT_NEXT_PAIR "\n"                                                     \
      PREPARE                                                                                     \
      "cmp r4, #0\n"                                                                              \
      "bne 4f\n"                                                                                  \
                                                                                                  \
      /* With one vector of inputs, a block is mostly its finish. Channels 0 and 2 go first,      \
       * since they move to a vector together. */                                                 \
      "2: ldrd r3, r5, " SNUGFIT_PITCH_AND_ZERO "\n"                                              \
      "add r3, r7\n"                                                                              \
      "3: vldrb.8 q0, [r1], #64\n"                                                                \
      SNUGFIT_DOT(TYPE, "r0, q4, q0")  "vldrb.8 q1, [r1, #-32]\n"                                 \
      SNUGFIT_DOT(TYPE, "r8, q5, q0")  "vldrb.8 q0, [r1, #-48]\n"                                 \
      SNUGFIT_DOT(TYPE, "r4, q4, q1")                                                             \
      SNUGFIT_DOT(TYPE, "r12, q5, q1") "vldrb.8 q1, [r1, #-16]\n"                                 \
      SNUGFIT_DOT(TYPE, "r2, q4, q0")  "vmov q2[2], q2[0], r0, r4\n"                              \
      SNUGFIT_DOT(TYPE, "r10, q5, q0") "vldrw.32 q0, [r1], #16\n"                                 \
      SNUGFIT_DOT(TYPE, "r6, q4, q1")  "vmov q3[2], q3[0], r8, r12\n"                             \
      SNUGFIT_DOT(TYPE, "lr, q5, q1")  "vmov q2[3], q2[1], r2, r6\n"                              \
      AFTER_ONE                                                                                   \
      SNUGFIT_END_BLOCK("r11", "3b", "2b")                                                        \
      "b 7f\n"                                                                                    \
                                                                                                  \
      /* With more, each vector takes 17 cycles for 128 products. Its last product waits for      \
       * the next turn, so that the branch falls between two. */                                  \
      "4: str r11, " SNUGFIT_LAST_BLOCK "\n"                                                      \
      "add r5, r3\n"                                                                              \
      "add r3, r2\n"                                                                              \
      "add r11, r3, r4\n"                                                                         \
      "strd r3, r5, " SNUGFIT_RESTS "\n"                                                          \
      "5: vldrb.8 q0, [r1], #16\n"                                                                \
      SNUGFIT_DOT(TYPE, "r0, q4, q0")  "vldrb.8 q1, [r1], #16\n"                                  \
      SNUGFIT_DOT(TYPE, "r8, q5, q0")  "vmov q3, q5\n"                                            \
      SNUGFIT_DOT(TYPE, "r2, q4, q1")  "vldrb.8 q0, [r1], #16\n"                                  \
      SNUGFIT_DOT(TYPE, "r10, q5, q1") "vldrb.8 q1, [r1], #16\n"                                  \
      SNUGFIT_DOT(TYPE, "r4, q4, q0")  "ldrd r3, r5, " SNUGFIT_RESTS "\n"                         \
      SNUGFIT_DOT(TYPE, "r12, q5, q0") "vldrb.8 q0, [r1], #16\n"                                  \
      SNUGFIT_DOT(TYPE, "r6, q4, q1")  "mov lr, #0\n"                                             \
      "6:" SNUGFIT_ADD_DOT(TYPE, "lr, q3, q1")  "vldrb.8 q2, [r3], #16\n"                         \
      SNUGFIT_ADD_DOT(TYPE, "r0, q2, q0")  "vldrb.8 q3, [r5], #16\n"                              \
      SNUGFIT_ADD_DOT(TYPE, "r8, q3, q0")  "vldrb.8 q1, [r1], #16\n"                              \
      SNUGFIT_ADD_DOT(TYPE, "r2, q2, q1")  "vldrb.8 q0, [r1], #16\n"                              \
      SNUGFIT_ADD_DOT(TYPE, "r10, q3, q1") "vldrb.8 q1, [r1], #16\n"                              \
      SNUGFIT_ADD_DOT(TYPE, "r4, q2, q0")  "cmp r3, r11\n"                                        \
      SNUGFIT_ADD_DOT(TYPE, "r12, q3, q0") "vldrb.8 q0, [r1], #16\n"                              \
      SNUGFIT_ADD_DOT(TYPE, "r6, q2, q1")  "bne 6b\n"                                             \
      SNUGFIT_ADD_DOT(TYPE, "lr, q3, q1")  "vmov q2[2], q2[0], r0, r4\n"                          \
      AFTER_MORE                                                                                  \
      "add r3, r7\n"                                                                              \
      SNUGFIT_END_BLOCK("r0", "5b", "5b")                                                         \
      "7: add sp, #64\n"                                                                          \
      "vpop {d8-d15}\n"                                                                           \
      "pop {r4-r8, r10, r11, lr}"                                                                 \
      : "+r"(r0), "+r"(r1), "+r"(r2), "+r"(r3), "+r"(r12)                                         \
      :                                                                                           \
      : SNUGFIT_PREDICATE "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7", "cc", "memory")

/* For at least one pair, and at least one block. */
SNUGFIT_OUTLINED void snugfit_helium_multiply_pairs(const snugfit_helium_products *p,
                                                    const int8_t *filters, const int8_t *values,
                                                    int8_t *results, int32_t pairs) {
  SNUGFIT_PAIRS(
      "s", "",

      "vldrw.32 q1, [r1], #16\n"   "vadd.i32 q2, q2, q0\n"
      "vqrdmulh.s32 q2, q2, q1\n"  "vmov q3[3], q3[1], r10, lr\n",

      "vldrw.32 q1, [r1], #16\n"   "vmov q2[3], q2[1], r2, r6\n"
      "ldrd r3, r5, " SNUGFIT_PITCH_AND_ZERO "\n"
      "vadd.i32 q2, q2, q0\n"
      "vqrdmulh.s32 q2, q2, q1\n"  "vmov q3[2], q3[0], r8, r12\n"
      "ldr r0, " SNUGFIT_LAST_BLOCK "\n"
      "vmov q3[3], q3[1], r10, lr\n");
}

/* clang-format on */

#endif

#endif
