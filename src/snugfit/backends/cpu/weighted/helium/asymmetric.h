/* The products of an asymmetric layer. A dot product needs both sides signed or both unsigned, so
 * the weights and their zero points are stored in the type of the values. */
#ifndef SNUGFIT_HELIUM_ASYMMETRIC_H
#define SNUGFIT_HELIUM_ASYMMETRIC_H

#include "weighted/helium/products.h"

#ifdef SNUGFIT_HELIUM_ASSEMBLY

/* clang-format off */

/* The pixels' inputs are at r2 and r5: r3 of them in q4 and q5, and r4 more. */
#define SNUGFIT_PAIR_TOTALS(TYPE)                                          \
  "vaddv." TYPE "8 r0, q4\n"           "add r6, r2, r3\n"                  \
  "vaddv." TYPE "8 r12, q5\n"          "add r8, r5, r3\n"                  \
  "lsr lr, r4, #4\n"                                                       \
  "wls lr, lr, 9f\n"                                                       \
  "8: vldrb.8 q2, [r6], #16\n"         "vaddva." TYPE "8 r0, q2\n"         \
  "vldrb.8 q3, [r8], #16\n"            "vaddva." TYPE "8 r12, q3\n"        \
  "le lr, 8b\n"                                                            \
  "9: rsb r0, r0, #0\n"                "rsb r12, r12, #0\n"                \
  "strd r0, r12, " SNUGFIT_LAST_INPUTS "\n"

#define SNUGFIT_ASYMMETRIC_PAIRS(TYPE)                                     \
  SNUGFIT_PAIRS(                                                           \
      TYPE, SNUGFIT_PAIR_TOTALS(TYPE),                                     \
                                                                           \
      "ldrd r0, r2, " SNUGFIT_LAST_INPUTS "\n"                             \
      "vldrb." TYPE "32 q1, [r1], #4\n"                                    \
      "vmla.s32 q2, q1, r0\n"          "vmov q3[3], q3[1], r10, lr\n"      \
      "vmla.s32 q3, q1, r2\n"          "vadd.i32 q2, q2, q0\n"             \
      "vldrw.32 q1, [r1], #16\n"       "vqrdmulh.s32 q2, q2, q1\n",        \
                                                                           \
      "vldrb." TYPE "32 q1, [r1], #4\n"                                    \
      "vmov q2[3], q2[1], r2, r6\n"                                        \
      "ldrd r0, r2, " SNUGFIT_LAST_INPUTS "\n"                             \
      "vmov q3[2], q3[0], r8, r12\n"                                       \
      "vmla.s32 q2, q1, r0\n"          "vmov q3[3], q3[1], r10, lr\n"      \
      "vmla.s32 q3, q1, r2\n"                                              \
      "ldrd r3, r5, " SNUGFIT_PITCH_AND_ZERO "\n"                          \
      "vadd.i32 q2, q2, q0\n"                                              \
      "vldrw.32 q1, [r1], #16\n"       "vqrdmulh.s32 q2, q2, q1\n"         \
      "ldr r0, " SNUGFIT_LAST_BLOCK "\n")

/* clang-format on */

SNUGFIT_OUTLINED void snugfit_helium_signed_pairs(const snugfit_helium_products *p,
                                                  const int8_t *filters, const int8_t *values,
                                                  int8_t *results, int32_t pairs) {
  SNUGFIT_ASYMMETRIC_PAIRS("s");
}

SNUGFIT_OUTLINED void snugfit_helium_unsigned_pairs(const snugfit_helium_products *p,
                                                    const int8_t *filters, const int8_t *values,
                                                    int8_t *results, int32_t pairs) {
  SNUGFIT_ASYMMETRIC_PAIRS("u");
}

#endif

SNUGFIT_OUTLINED void snugfit_helium_asymmetric_any(const snugfit_helium_products *p,
                                                    const int8_t *filters, const int8_t *values,
                                                    int8_t *results, int32_t pixels,
                                                    int32_t channels) {
  if (p->is_unsigned) {
    snugfit_helium_multiply_singly(SNUGFIT_UNSIGNED_VALUES, p, filters, values, results, pixels,
                                   channels);
  } else {
    snugfit_helium_multiply_singly(SNUGFIT_SIGNED_VALUES, p, filters, values, results, pixels,
                                   channels);
  }
}

static inline void snugfit_helium_multiply_asymmetric(const snugfit_helium_products *p,
                                                      const int8_t *filters, const int8_t *values,
                                                      int8_t *results, int32_t pixels) {
  results += p->first;
  if (p->loose) {
    snugfit_helium_asymmetric_any(p, filters + p->loose_offset, values, results + p->channels,
                                  pixels, p->loose);
    if (!p->channels) return;
  }
#ifdef SNUGFIT_HELIUM_ASSEMBLY
  if (p->finish.shortcut && !p->finish.rounds_once && pixels > 1) {
    (p->is_unsigned ? snugfit_helium_unsigned_pairs : snugfit_helium_signed_pairs)(
        p, filters, values, results, pixels >> 1);
    if (!(pixels & 1)) return;
    values += (pixels - 1) * p->step;
    results += (pixels - 1) * p->pitch;
    pixels = 1;
  }
#endif
  snugfit_helium_asymmetric_any(p, filters, values, results, pixels, p->channels);
}

#endif
