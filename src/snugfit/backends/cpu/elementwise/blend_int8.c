/* A weighted sum of two int8 inputs, with broadcasting. The output may be either input.
 *
 * This is ADD or SUB, with constants that are known to give the right result for every pair of
 * inputs and not to overflow.
 */
#include "common/fixed_point.h"
#include "elementwise/broadcast.h"

#ifdef __ARM_FEATURE_MVE
#include <arm_mve.h>
#endif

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
#ifdef __ARM_FEATURE_MVE
  if (axis.steps[0] == 1 && axis.steps[1] == 1) {
    const int32x4_t weights = vdupq_n_s32(left_weight), shifts = vdupq_n_s32(-shift);
    const int32x4_t lowest = vdupq_n_s32(low), highest = vdupq_n_s32(high);
    for (; count >= 4; count -= 4, a += 4, b += 4, to += 4) {
      int32x4_t x = vmlasq_n_s32(vldrbq_s32(a), weights, bias);
      x = vshlq_s32(vmlaq_n_s32(x, vldrbq_s32(b), right_weight), shifts);
      vstrbq_s32(to, vminq_s32(vmaxq_s32(x, lowest), highest));
    }
  }
#elif defined(__thumb2__) && defined(__GNUC__)
  /* The usual limits, even after a ReLU, are those of one saturating instruction. Clang defines
   * __ARM_FEATURE_SAT for the Cortex-M23, which lacks it, so that macro is no guide. */
  if (axis.steps[0] == 1 && axis.steps[1] == 1 && low == INT8_MIN && high == INT8_MAX) {
    for (; count > 0; --count) {
      int32_t x = (bias + *a++ * left_weight + *b++ * right_weight) >> shift;
      __asm__("ssat %0, #8, %0" : "+r"(x));
      *to++ = (int8_t)x;
    }
  }
#endif
  for (int32_t i = 0; i < count; ++i) {
    const int32_t x =
        bias + a[i * axis.steps[0]] * left_weight + b[i * axis.steps[1]] * right_weight;
    to[i] = (int8_t)snugfit_clamp(x >> shift, low, high);
  }
}

SNUGFIT_BROADCASTING_KERNEL(snugfit_blend_int8)
