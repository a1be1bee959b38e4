/* int8 multiplication with broadcasting. The output may be either input. */
#include "common/fixed_point.h"
#include "elementwise/broadcast.h"
#include "primitives/primitives.h"

typedef struct {
  snugfit_rows left, right, output;
  snugfit_nest nest;
  int32_t left_zero, right_zero, output_zero;
  int32_t multiplier, shift;
  int32_t low, high;
} snugfit_multiply_int8_params;

static inline void snugfit_multiply_int8_line(const snugfit_multiply_int8_params *p,
                                              const int8_t *a, const int8_t *b, int8_t *to) {
  const snugfit_axis axis = p->nest.axes[0];
  const int32_t left_zero = p->left_zero, right_zero = p->right_zero, zero = p->output_zero;
  const int32_t multiplier = p->multiplier, shift = p->shift;
  const int32_t low = p->low - zero, high = p->high - zero;
  int32_t count = axis.count;
  const int lanes = SNUGFIT_S32_LANES;
  if (lanes > 1 && shift < 0 && axis.steps[0] == 1 && axis.steps[1] == 1) {
    const snugfit_s32v lowest = snugfit_splat_s32(low), highest = snugfit_splat_s32(high);
    for (; count >= lanes; count -= lanes, a += lanes, b += lanes, to += lanes) {
      const snugfit_s32v x = snugfit_sub_n_s32(snugfit_widen_s32(a), left_zero);
      const snugfit_s32v y = snugfit_sub_n_s32(snugfit_widen_s32(b), right_zero);
      snugfit_s32v z = snugfit_requantize_s32(snugfit_mul_s32(x, y), multiplier, shift);
      z = snugfit_min_s32(snugfit_max_s32(z, lowest), highest);
      snugfit_narrow_s32(to, snugfit_add_n_s32(z, zero));
    }
  }
  for (int32_t i = 0; i < count; ++i) {
    const int32_t z = (a[i * axis.steps[0]] - left_zero) * (b[i * axis.steps[1]] - right_zero);
    to[i] = (int8_t)(snugfit_clamp(snugfit_requantize(z, multiplier, shift), low, high) + zero);
  }
}

SNUGFIT_BROADCASTING_KERNEL(snugfit_multiply_int8)
