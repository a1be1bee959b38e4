/* A weighted sum of two int8 inputs, with broadcasting. The output may be either input.
 *
 * This is ADD or SUB, with constants that are known to give the right result for every pair of
 * inputs and not to overflow.
 */
#include "common/fixed_point.h"
#include "elementwise/broadcast.h"
#include "primitives/primitives.h"

typedef struct {
  snugfit_rows left, right, output;
  snugfit_nest nest;
  int32_t left_weight, right_weight, bias, shift;
  int32_t low, high;
} snugfit_blend_int8_params;

static inline void snugfit_blend_int8_line(const snugfit_blend_int8_params *p, const int8_t *a,
                                           const int8_t *b, int8_t *to) {
  const snugfit_axis axis = p->nest.axes[0];
  const int32_t left_weight = p->left_weight, right_weight = p->right_weight;
  const int32_t bias = p->bias, shift = p->shift, low = p->low, high = p->high;
  int32_t count = axis.count;
  const int adjacent = axis.steps[0] == 1 && axis.steps[1] == 1, lanes = SNUGFIT_S32_LANES;
  if (adjacent && lanes > 1) {
    const snugfit_s32v weights = snugfit_splat_s32(left_weight);
    const snugfit_s32v lowest = snugfit_splat_s32(low), highest = snugfit_splat_s32(high);
    for (; count >= lanes; count -= lanes, a += lanes, b += lanes, to += lanes) {
      snugfit_s32v x = snugfit_affine_s32(snugfit_widen_s32(a), weights, bias);
      x = snugfit_shift_right_s32(snugfit_add_scaled_s32(x, snugfit_widen_s32(b), right_weight),
                                  shift);
      snugfit_narrow_s32(to, snugfit_min_s32(snugfit_max_s32(x, lowest), highest));
    }
  } else if (adjacent && SNUGFIT_SATURATES && low == INT8_MIN && high == INT8_MAX) {
    /* These are the usual limits, even after a ReLU. */
    for (; count > 0; --count) {
      *to++ = snugfit_saturate_int8((bias + *a++ * left_weight + *b++ * right_weight) >> shift);
    }
  }
  for (int32_t i = 0; i < count; ++i) {
    const int32_t x =
        bias + a[i * axis.steps[0]] * left_weight + b[i * axis.steps[1]] * right_weight;
    to[i] = (int8_t)snugfit_clamp(x >> shift, low, high);
  }
}

SNUGFIT_BROADCASTING_KERNEL(snugfit_blend_int8)
