/* Arithmetic between two inputs of int8 or of int16, with every rounding that TFLite Micro makes.
 * The output may be either input. The zero points of int16 inputs are 0.
 */
#ifndef SNUGFIT_PAIR_QUANTIZED_H
#define SNUGFIT_PAIR_QUANTIZED_H

#include "elementwise/spread.h"
#include "elementwise/steps.h"

#define snugfit_steps(Type, x, zero) (sizeof(Type) == 1 ? snugfit_sub_n_s32(x, zero) : (x))

/* An input, given fractional bits and brought to the scale that it shares with the other. */
typedef struct {
  int32_t offset; /* minus the zero point, with those bits */
  snugfit_gain gain;
} snugfit_alignment;

SNUGFIT_INLINED snugfit_s32v snugfit_align(snugfit_s32v x, snugfit_s32v one, snugfit_alignment by) {
  return snugfit_apply_gain(snugfit_affine_s32(x, one, by.offset), by.gain);
}

SNUGFIT_INLINED snugfit_s32v snugfit_square_s32(snugfit_s32v x) { return snugfit_mul_s32(x, x); }

/* clang-format off */
#define SNUGFIT_MULTIPLYING_KERNEL(name, Type)                                                     \
  SNUGFIT_PAIR_KERNEL(name, Type,                                                                  \
    int32_t multiplier; int32_t bias; Type low; Type high;                                         \
    int8_t shift; int8_t left_zero; int8_t right_zero,                                             \
                                                                                                   \
    const int32_t multiplier = p->multiplier, bias = p->bias;                                      \
    const int32_t left_zero = p->left_zero, right_zero = p->right_zero;                            \
    SNUGFIT_RUN_STEPS(Type, Type, 2, snugfit_amplify(                                              \
      snugfit_mul_s32(snugfit_steps(Type, x, left_zero), snugfit_steps(Type, y, right_zero)),      \
      multiplier, bias), p->shift))

/* `formula` combines the aligned inputs, SNUGFIT_X and SNUGFIT_Y. */
#define SNUGFIT_X snugfit_align(x, one, left_by)
#define SNUGFIT_Y snugfit_align(y, one, right_by)
#define SNUGFIT_ALIGNING_KERNEL(name, Type, formula)                                               \
  SNUGFIT_PAIR_KERNEL(name, Type,                                                                  \
    int32_t one; int32_t sign; snugfit_alignment left_by; snugfit_alignment right_by;              \
    snugfit_gain gain; Type low; Type high,                                                        \
                                                                                                   \
    const snugfit_s32v one = snugfit_splat_s32(p->one);                                            \
    const snugfit_alignment left_by = p->left_by, right_by = p->right_by;                          \
    const snugfit_gain gain = p->gain;                                                             \
    SNUGFIT_RUN_STEPS(Type, Type, 2, snugfit_amplify(formula, gain.multiplier, gain.bias),         \
                      gain.shift))

#define SNUGFIT_ADDING_KERNEL(name, Type)                                                          \
  SNUGFIT_ALIGNING_KERNEL(name, Type, snugfit_add_scaled_s32(SNUGFIT_X, SNUGFIT_Y, p->sign))

#define SNUGFIT_SQUARED_DIFFERENCE_KERNEL(name, Type)                                              \
  SNUGFIT_ALIGNING_KERNEL(name, Type, snugfit_square_s32(snugfit_sub_s32(SNUGFIT_X, SNUGFIT_Y)))

#define SNUGFIT_PRELU_KERNEL(name, Type)                                                           \
  SNUGFIT_PAIR_KERNEL(name, Type,                                                                  \
    snugfit_any_gain above; snugfit_any_gain below; Type low; Type high;                           \
    int16_t left_zero; int16_t right_zero,                                                         \
                                                                                                   \
    const snugfit_any_gain above = p->above, below = p->below;                                     \
    const int32_t left_zero = p->left_zero, right_zero = p->right_zero;                            \
    SNUGFIT_RUN_STEPS(Type, Type, 2, snugfit_leak(snugfit_steps(Type, x, left_zero),               \
      snugfit_steps(Type, y, right_zero), above, below), 0))

/* All three tensors are quantized alike. */
#define SNUGFIT_EXTREME_KERNEL(name, Type)                                                         \
  SNUGFIT_PAIR_KERNEL(name, Type, Type low; Type high; int8_t larger,                              \
    if (p->larger) {                                                                               \
      SNUGFIT_RUN_STEPS(Type, Type, 2, snugfit_max_s32(x, y), 0)                                   \
    } else {                                                                                       \
      SNUGFIT_RUN_STEPS(Type, Type, 2, snugfit_min_s32(x, y), 0)                                   \
    })
/* clang-format on */

#endif
