/* Arithmetic between two inputs of int8, uint8 or int16, with every rounding that TFLite Micro
 * makes. The output may be either input. The zero points of int16 inputs are 0.
 */
#ifndef SNUGFIT_PAIR_QUANTIZED_H
#define SNUGFIT_PAIR_QUANTIZED_H

#include "elementwise/spread.h"
#include "elementwise/steps.h"

#define snugfit_steps(Type, x, zero) (sizeof(Type) == 1 ? snugfit_sub_n_s32(x, zero) : (x))

/* Gives an input its fractional bits, takes its zero point away, and perhaps negates it. */
typedef struct {
  int32_t factor, offset;
} snugfit_raising;

#define snugfit_raise(x, by) snugfit_affine_s32(x, snugfit_splat_s32((by).factor), (by).offset)

SNUGFIT_INLINED snugfit_s32v snugfit_square_s32(snugfit_s32v x) { return snugfit_mul_s32(x, x); }

/* clang-format off */
/* ADD or SUB as a weighted sum, with constants that are known to give the right result for every
 * pair of inputs and not to overflow. */
#define SNUGFIT_BLENDING_KERNEL(name, Type)                                                        \
  SNUGFIT_PAIR_KERNEL(name, Type,                                                                  \
    int32_t left_weight; int32_t right_weight; int32_t bias; Type low; Type high; int8_t shift,    \
                                                                                                   \
    const snugfit_s32v left_weights = snugfit_splat_s32(p->left_weight);                           \
    const int32_t right_weight = p->right_weight, bias = p->bias;                                  \
    SNUGFIT_RUN_STEPS(Type, Type, 4, snugfit_add_scaled_s32(                                       \
      snugfit_affine_s32(x, left_weights, bias), y, right_weight), p->shift))

#define SNUGFIT_MULTIPLYING_KERNEL(name, Type)                                                     \
  SNUGFIT_PAIR_KERNEL(name, Type,                                                                  \
    int32_t multiplier; int32_t bias; int16_t left_zero; int16_t right_zero;                       \
    Type low; Type high; int8_t shift,                                                             \
                                                                                                   \
    const int32_t multiplier = p->multiplier, bias = p->bias;                                      \
    const int32_t left_zero = p->left_zero, right_zero = p->right_zero;                            \
    SNUGFIT_RUN_STEPS(Type, Type, 4, snugfit_amplify(                                              \
      snugfit_mul_s32(snugfit_steps(Type, x, left_zero), snugfit_steps(Type, y, right_zero)),      \
      multiplier, bias), p->shift))

/* `formula` combines the inputs, which SNUGFIT_X and SNUGFIT_Y bring to one scale. The left has the
 * larger of its own, and so is only halved. */
#define SNUGFIT_X snugfit_shift_right_s32(snugfit_raise(x, left_by), 1)
#define SNUGFIT_Y snugfit_apply_gain(snugfit_raise(y, right_by), right_gain)
#define SNUGFIT_ALIGNING_KERNEL(name, Type, formula)                                               \
  SNUGFIT_PAIR_KERNEL(name, Type,                                                                  \
    snugfit_raising left_by; snugfit_raising right_by; snugfit_gain right_gain; snugfit_gain gain; \
    Type low; Type high; int8_t sign,                                                              \
                                                                                                   \
    const snugfit_raising left_by = p->left_by, right_by = p->right_by;                            \
    const snugfit_gain right_gain = p->right_gain, gain = p->gain;                                 \
    const int32_t sign = p->sign;                                                                  \
    (void)sign;                                                                                    \
    SNUGFIT_RUN_STEPS(Type, Type, 2, snugfit_amplify(formula, gain.multiplier, gain.bias),         \
                      gain.shift))

#define SNUGFIT_ADDING_KERNEL(name, Type)                                                          \
  SNUGFIT_ALIGNING_KERNEL(name, Type, snugfit_add_scaled_s32(SNUGFIT_X, SNUGFIT_Y, sign))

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
      SNUGFIT_RUN_STEPS(Type, Type, 4, snugfit_max_s32(x, y), 0)                                   \
    } else {                                                                                       \
      SNUGFIT_RUN_STEPS(Type, Type, 4, snugfit_min_s32(x, y), 0)                                   \
    })
/* clang-format on */

#endif
