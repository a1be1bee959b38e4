/* int16 by one factor above zero and another below, as in a leaky ReLU or ABS. The output may be
 * the input.
 */
#include "elementwise/steps.h"

/* clang-format off */
SNUGFIT_UNARY_KERNEL(snugfit_leak_int16,
  int32_t zero; snugfit_any_gain above; snugfit_any_gain below; int16_t low; int16_t high,
  int16_t, int16_t,

  const int32_t zero = p->zero;
  const snugfit_any_gain above = p->above, below = p->below;
  SNUGFIT_RUN_STEPS(int16_t, int16_t, 2,
    snugfit_leak(snugfit_sub_n_s32(x, zero), snugfit_splat_s32(1), above, below), 0))
/* clang-format on */
