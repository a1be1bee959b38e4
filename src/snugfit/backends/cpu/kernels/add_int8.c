/* int8 addition with broadcasting. The output may be either input.
 *
 * Both inputs are brought to steps of 2^-19 of the left one's, which is the coarser. So the left
 * needs only a shift, and the right and the sum are rounded as snugfit_requantize() does.
 */
#include "fixed_point.h"
#include "nest.h"
#include "rows.h"

#ifdef __ARM_FEATURE_MVE
#include <arm_mve.h>
#endif

typedef struct {
  snugfit_rows left, right, output;
  int32_t left_zero, right_zero, output_zero;
  int32_t right_multiplier, right_shift; /* both shifts go right, by at least one */
  int32_t multiplier, shift;
  int32_t low, high;
  snugfit_nest nest; /* over an output row; steps in the left and the right */
} snugfit_add_int8_params;

/* snugfit_requantize() for |x| < 2^30 and a shift to the right, without branches. */
static inline int32_t snugfit_scale_down(int32_t x, int32_t multiplier, int32_t shift) {
  const int32_t product = (int32_t)(((int64_t)(2 * x) * multiplier + 0x80000000u) >> 32);
  return (product + (product >> 31) + (1 << (shift - 1))) >> shift;
}

#ifdef __ARM_FEATURE_MVE
static inline int32x4_t snugfit_scale_down_lanes(int32x4_t x, int32_t multiplier, int32_t shift) {
  const int32x4_t product = vqrdmulhq_n_s32(x, multiplier);
  return vrshlq_n_s32(vaddq_s32(product, vshrq_n_s32(product, 31)), -shift);
}
#endif

static inline void snugfit_add_int8_line(const snugfit_add_int8_params *p, const int8_t *a,
                                         const int8_t *b, int8_t *to) {
  const snugfit_axis axis = p->nest.axes[0];
  const int32_t left_zero = p->left_zero, right_zero = p->right_zero, output_zero = p->output_zero;
  const int32_t right_multiplier = p->right_multiplier, right_shift = p->right_shift;
  const int32_t multiplier = p->multiplier, shift = p->shift, low = p->low, high = p->high;
  int32_t i = 0;
#ifdef __ARM_FEATURE_MVE
  if (axis.steps[0] == 1 && axis.steps[1] == 1) {
    const int32x4_t lowest = vdupq_n_s32(low), highest = vdupq_n_s32(high);
    for (; i + 4 <= axis.count; i += 4) {
      int32x4_t x = vshlq_n_s32(vsubq_n_s32(vldrbq_s32(b + i), right_zero), 20);
      x = snugfit_scale_down_lanes(x, right_multiplier, right_shift);
      x = vmlaq_n_s32(x, vsubq_n_s32(vldrbq_s32(a + i), left_zero), 1 << 19);
      x = vaddq_n_s32(snugfit_scale_down_lanes(x, multiplier, shift), output_zero);
      vstrbq_s32(to + i, vminq_s32(vmaxq_s32(x, lowest), highest));
    }
  }
#endif
  for (; i < axis.count; ++i) {
    int32_t x = (b[i * axis.steps[1]] - right_zero) * (1 << 20);
    x = snugfit_scale_down(x, right_multiplier, right_shift);
    x += (a[i * axis.steps[0]] - left_zero) * (1 << 19);
    to[i] =
        (int8_t)snugfit_clamp(snugfit_scale_down(x, multiplier, shift) + output_zero, low, high);
  }
}

SNUGFIT_KERNEL void snugfit_add_int8(const snugfit_add_int8_params *p, int32_t first, int32_t end,
                                     const void *left, const void *right, void *output) {
  for (int32_t y = first; y < end; ++y) {
    const int8_t *a = snugfit_read_row(left, p->left, y);
    const int8_t *b = snugfit_read_row(right, p->right, y);
    int8_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t number = 0; number < p->nest.lines; ++number, to += p->nest.axes[0].count) {
      const snugfit_line line = snugfit_find_line(&p->nest, number);
      snugfit_add_int8_line(p, a + line.offsets[0], b + line.offsets[1], to);
    }
  }
}
