/* Integers to another type or scale, by one factor above zero and another below: that is also the
 * ReLUs, ABS and NEG. An output of the input's size may be the input.
 */
#include "common/integers.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_integers from, to;
  int32_t count; /* elements in a row */
  snugfit_scale above, below;
  int32_t negates_below; /* after rounding */
} snugfit_convert_integers_params;

SNUGFIT_KERNEL void snugfit_convert_integers(const snugfit_convert_integers_params *p,
                                             int32_t first, int32_t end, const void *input,
                                             void *output) {
  for (int32_t y = first; y < end; ++y) {
    const void *from = snugfit_read_row(input, p->input, y);
    void *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < p->count; ++i) {
      const int32_t steps = snugfit_load_steps(p->from, from, i);
      int32_t result = snugfit_times(steps, steps < 0 ? p->below : p->above);
      if (steps < 0 && p->negates_below) result = result == INT32_MIN ? INT32_MAX : -result;
      snugfit_store_steps(p->to, to, i, result);
    }
  }
}
