/* A weighted sum of two int8 inputs. The output may be either of them.
 *
 * This is ADD or SUB, with constants that are known to give the right result for every pair of
 * inputs and not to overflow.
 */
#include "elementwise/spread.h"
#include "elementwise/steps.h"

/* clang-format off */
SNUGFIT_PAIR_KERNEL(snugfit_blend_int8, int8_t,
  int32_t left_weight; int32_t right_weight; int32_t bias; int8_t shift; int8_t low; int8_t high,

  const snugfit_s32v left_weights = snugfit_splat_s32(p->left_weight);
  const int32_t right_weight = p->right_weight, bias = p->bias;
  SNUGFIT_RUN_STEPS(int8_t, int8_t, 4,
    snugfit_add_scaled_s32(snugfit_affine_s32(x, left_weights, bias), y, right_weight), p->shift))
/* clang-format on */
