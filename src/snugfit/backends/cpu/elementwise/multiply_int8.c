/* int8 multiplication with broadcasting. The output may be either input. */
#include "common/fixed_point.h"
#include "elementwise/broadcast.h"

#ifdef __ARM_FEATURE_MVE
#include <arm_mve.h>
#endif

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
#ifdef __ARM_FEATURE_MVE
  if (shift < 0 && axis.steps[0] == 1 && axis.steps[1] == 1) {
    const int32x4_t lowest = vdupq_n_s32(low), highest = vdupq_n_s32(high);
    for (; count >= 4; count -= 4, a += 4, b += 4, to += 4) {
      int32x4_t z = vsubq_n_s32(vldrbq_s32(a), left_zero);
      z = vqrdmulhq_n_s32(vmulq_s32(z, vsubq_n_s32(vldrbq_s32(b), right_zero)), multiplier);
      /* The shift rounds halves upward; one less takes negative ones away from zero. */
      z = vrshlq_n_s32(vaddq_s32(z, vshrq_n_s32(z, 31)), shift);
      vstrbq_s32(to, vaddq_n_s32(vminq_s32(vmaxq_s32(z, lowest), highest), zero));
    }
  }
#endif
  for (int32_t i = 0; i < count; ++i) {
    const int32_t z = (a[i * axis.steps[0]] - left_zero) * (b[i * axis.steps[1]] - right_zero);
    to[i] = (int8_t)(snugfit_clamp(snugfit_requantize(z, multiplier, shift), low, high) + zero);
  }
}

SNUGFIT_BROADCASTING_KERNEL(snugfit_multiply_int8)
