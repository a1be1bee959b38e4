/* int8 addition and multiplication with broadcasting. The output may be either input. */
#include "fixed_point.h"
#include "nest.h"
#include "rows.h"

#ifdef __ARM_FEATURE_MVE
#include <arm_mve.h>
#endif

/* An operand's zero point, and the factor by which the arithmetic scales it. */
typedef struct {
  int32_t zero;
  int32_t multiplier, shift;
} snugfit_term;

typedef struct {
  snugfit_rows left, right, output;
  int32_t multiply; /* which scales only the result */
  snugfit_term left_term, right_term, result;
  int32_t low, high;
  snugfit_nest nest; /* over an output row; steps in the left and the right */
} snugfit_arithmetic_int8_params;

static inline int32_t snugfit_scale_term(const snugfit_term *term, int32_t x) {
  return snugfit_requantize(x, term->multiplier, term->shift);
}

static inline void snugfit_arithmetic_int8_line(const snugfit_arithmetic_int8_params *p,
                                                const int8_t *a, const int8_t *b, int8_t *to) {
  const snugfit_axis axis = p->nest.axes[0];
  const snugfit_term result = p->result;
  const int32_t low = p->low - result.zero, high = p->high - result.zero;
  int32_t count = axis.count;
#ifdef __ARM_FEATURE_MVE
  if (p->multiply && result.shift < 0 && axis.steps[0] == 1 && axis.steps[1] == 1) {
    const int32_t left_zero = p->left_term.zero, right_zero = p->right_term.zero;
    const int32x4_t lowest = vdupq_n_s32(low), highest = vdupq_n_s32(high);
    for (; count >= 4; count -= 4, a += 4, b += 4, to += 4) {
      int32x4_t z = vsubq_n_s32(vldrbq_s32(a), left_zero);
      z = vqrdmulhq_n_s32(vmulq_s32(z, vsubq_n_s32(vldrbq_s32(b), right_zero)), result.multiplier);
      /* The shift rounds halves upward; one less takes negative ones away from zero. */
      z = vrshlq_n_s32(vaddq_s32(z, vshrq_n_s32(z, 31)), result.shift);
      vstrbq_s32(to, vaddq_n_s32(vminq_s32(vmaxq_s32(z, lowest), highest), result.zero));
    }
  }
#endif
  for (int32_t i = 0; i < count; ++i) {
    const int32_t x = a[i * axis.steps[0]] - p->left_term.zero;
    const int32_t y = b[i * axis.steps[1]] - p->right_term.zero;
    const int32_t z = p->multiply ? x * y
                                  : snugfit_scale_term(&p->left_term, x * (1 << 20)) +
                                        snugfit_scale_term(&p->right_term, y * (1 << 20));
    to[i] = (int8_t)(snugfit_clamp(snugfit_scale_term(&result, z), low, high) + result.zero);
  }
}

SNUGFIT_KERNEL void snugfit_arithmetic_int8(const snugfit_arithmetic_int8_params *p, int32_t first,
                                            int32_t end, const void *left, const void *right,
                                            void *output) {
  for (int32_t y = first; y < end; ++y) {
    const int8_t *a = snugfit_read_row(left, p->left, y);
    const int8_t *b = snugfit_read_row(right, p->right, y);
    int8_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t number = 0; number < p->nest.lines; ++number, to += p->nest.axes[0].count) {
      const snugfit_line line = snugfit_find_line(&p->nest, number);
      snugfit_arithmetic_int8_line(p, a + line.offsets[0], b + line.offsets[1], to);
    }
  }
}
