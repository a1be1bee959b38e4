/* Division of quantized integers, with broadcasting. Returns 1 for a division by zero.
 * The output may be either input.
 */
#include "common/integers.h"
#include "common/reciprocal.h"
#include "elementwise/broadcast.h"

typedef struct {
  snugfit_rows left, right, output;
  snugfit_nest nest;
  snugfit_integers left_integers, right_integers, to;
  snugfit_scale factor; /* so small that the shift of any quotient is to the right */
} snugfit_divide_quantized_params;

static inline int32_t snugfit_divide_steps(int32_t x, int32_t y, snugfit_scale factor) {
  if (x == 0) return 0;
  if (y < 0) x = -x, y = -y;
  /* Both use all their bits; a negative power of two has room for one more. */
  const int32_t x_bits = x == -1 ? 31 : snugfit_headroom(x < 0 ? ~x : x);
  const int32_t y_bits = snugfit_headroom(y);
  const int32_t quotient = snugfit_requantize(x, snugfit_invert(y << y_bits), x_bits);
  const int32_t shift = factor.shift - x_bits - (30 - y_bits);
  return shift < -31 ? 0 : snugfit_requantize(quotient, factor.multiplier, shift);
}

static inline int snugfit_divide_quantized_line(const snugfit_divide_quantized_params *p,
                                                const void *a, const void *b, void *to) {
  const snugfit_axis axis = p->nest.axes[0];
  for (int32_t i = 0; i < axis.count; ++i) {
    const int32_t x = snugfit_load_steps(p->left_integers, a, i * axis.steps[0]);
    const int32_t y = snugfit_load_steps(p->right_integers, b, i * axis.steps[1]);
    if (y == 0) return 1;
    snugfit_store_steps(p->to, to, i, snugfit_divide_steps(x, y, p->factor));
  }
  return 0;
}

SNUGFIT_DIVIDING_KERNEL(snugfit_divide_quantized)
