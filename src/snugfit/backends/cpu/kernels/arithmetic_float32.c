/* float32 addition and multiplication with broadcasting. The output may be either input. */
#include "nest.h"
#include "real.h"
#include "rows.h"

typedef struct {
  snugfit_rows left, right, output;
  int32_t multiply;
  float low, high;
  snugfit_nest nest; /* over an output row; steps in the left and the right */
} snugfit_arithmetic_float32_params;

static inline void snugfit_arithmetic_float32_line(const snugfit_arithmetic_float32_params *p,
                                                   const float *a, const float *b, float *to) {
  const snugfit_axis axis = p->nest.axes[0];
  const float low = p->low, high = p->high;
  for (int32_t i = 0; i < axis.count; ++i) {
    const float x = a[i * axis.steps[0]], y = b[i * axis.steps[1]];
    to[i] = snugfit_limit_real(p->multiply ? x * y : x + y, low, high);
  }
}

SNUGFIT_KERNEL void snugfit_arithmetic_float32(const snugfit_arithmetic_float32_params *p,
                                               int32_t first, int32_t end, const void *left,
                                               const void *right, void *output) {
  for (int32_t y = first; y < end; ++y) {
    const float *a = snugfit_read_row(left, p->left, y);
    const float *b = snugfit_read_row(right, p->right, y);
    float *to = snugfit_write_row(output, p->output, y);
    for (int32_t number = 0; number < p->nest.lines; ++number, to += p->nest.axes[0].count) {
      const snugfit_line line = snugfit_find_line(&p->nest, number);
      snugfit_arithmetic_float32_line(p, a + line.offsets[0], b + line.offsets[1], to);
    }
  }
}
