/* int8 multiplication with broadcasting. The output may be either input. */
#include "fixed_point.h"
#include "nest.h"
#include "rows.h"

typedef struct {
  snugfit_rows left, right, output;
  int32_t left_zero, right_zero, output_zero;
  int32_t multiplier, shift;
  int32_t low, high;
  snugfit_nest nest; /* over an output row; steps in the left and the right */
} snugfit_multiply_int8_params;

static inline void snugfit_multiply_int8_line(const snugfit_multiply_int8_params *p,
                                              const int8_t *a, const int8_t *b, int8_t *to) {
  const snugfit_axis axis = p->nest.axes[0];
  const int32_t left_zero = p->left_zero, right_zero = p->right_zero, output_zero = p->output_zero;
  const int32_t multiplier = p->multiplier, shift = p->shift;
  const int32_t low = p->low - output_zero, high = p->high - output_zero;
  for (int32_t i = 0; i < axis.count; ++i) {
    const int32_t x = (a[i * axis.steps[0]] - left_zero) * (b[i * axis.steps[1]] - right_zero);
    to[i] =
        (int8_t)(snugfit_clamp(snugfit_requantize(x, multiplier, shift), low, high) + output_zero);
  }
}

SNUGFIT_KERNEL void snugfit_multiply_int8(const snugfit_multiply_int8_params *p, int32_t first,
                                          int32_t end, const void *left, const void *right,
                                          void *output) {
  for (int32_t y = first; y < end; ++y) {
    const int8_t *a = snugfit_read_row(left, p->left, y);
    const int8_t *b = snugfit_read_row(right, p->right, y);
    int8_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t number = 0; number < p->nest.lines; ++number, to += p->nest.axes[0].count) {
      const snugfit_line line = snugfit_find_line(&p->nest, number);
      snugfit_multiply_int8_line(p, a + line.offsets[0], b + line.offsets[1], to);
    }
  }
}
