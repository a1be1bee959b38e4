/* The logistic function and tanh with 15 fractional bits, rounded as TFLite Micro rounds them.
 *
 * Both take their argument in steps of 1 / (3 * 2^12), and the table that sigmoid_table() makes.
 */
#ifndef SNUGFIT_SIGMOID_INT16_H
#define SNUGFIT_SIGMOID_INT16_H

#include "primitives/primitives.h"

/* Interpolates at |x| / 2^bits, which adds `bits` to the table's 16, and rounds `dropped` bits off.
 * Just before the table's last knot, that gives what TFLite Micro gives beyond it. */
SNUGFIT_INLINED snugfit_s32v snugfit_sigmoid_between(const uint16_t *table, snugfit_s32v x,
                                                     int32_t bits, int32_t dropped) {
  const snugfit_s32v distance =
      snugfit_min_s32(snugfit_abs_s32(x), snugfit_splat_s32((255 << bits) - 1));
  const snugfit_s32v knot = snugfit_shift_right_s32(distance, bits);
  const snugfit_s32v below = snugfit_gather_u16_s32(table, knot);
  const snugfit_s32v rise = snugfit_sub_s32(snugfit_gather_u16_s32(table + 1, knot), below);
  const snugfit_s32v fraction = snugfit_and_s32(distance, snugfit_splat_s32((1 << bits) - 1));
  const snugfit_s32v added = snugfit_affine_s32(rise, fraction, 1 << (dropped - 1));
  return snugfit_shift_right_s32(snugfit_add_scaled_s32(added, below, 1 << bits), dropped);
}

/* a, or -a where x is negative. */
SNUGFIT_INLINED snugfit_s32v snugfit_with_sign_s32(snugfit_s32v a, snugfit_s32v x) {
  const snugfit_s32v signs = snugfit_signs_s32(x);
  return snugfit_sub_s32(snugfit_xor_s32(a, signs), signs);
}

/* From 1 to 32767. */
SNUGFIT_INLINED snugfit_s32v snugfit_logistic_s32(const uint16_t *table, snugfit_s32v x) {
  const snugfit_s32v excess = snugfit_sub_n_s32(snugfit_sigmoid_between(table, x, 9, 10), 16384);
  return snugfit_add_n_s32(snugfit_with_sign_s32(excess, x), 16384);
}

/* From -32767 to 32767, by tanh(x) = 2 * logistic(2 * x) - 1. */
SNUGFIT_INLINED snugfit_s32v snugfit_tanh_s32(const uint16_t *table, snugfit_s32v x) {
  return snugfit_with_sign_s32(snugfit_sub_n_s32(snugfit_sigmoid_between(table, x, 8, 8), 32768),
                               x);
}

#endif
