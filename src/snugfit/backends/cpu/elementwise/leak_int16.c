/* int16 by one factor above zero and another below, as in a leaky ReLU or ABS. The output may be
 * the input.
 */
#include "elementwise/steps.h"

typedef struct {
  snugfit_rows input, output;
  int32_t zero;
  snugfit_any_gain above, below;
  int32_t low, high;
} snugfit_leak_int16_params;

SNUGFIT_KERNEL void snugfit_leak_int16(const snugfit_leak_int16_params *p, int32_t first,
                                       int32_t end, const void *input, void *output) {
  const int32_t zero = p->zero;
  const snugfit_any_gain above = p->above, below = p->below;
  const snugfit_s32v one = snugfit_splat_s32(1);
  SNUGFIT_EACH_RUN(
      int16_t, int16_t,
      {SNUGFIT_RUN_STEPS(int16_t, int16_t, 2,
                         snugfit_leak(snugfit_sub_n_s32(x, zero), one, above, below), 0)})
}
