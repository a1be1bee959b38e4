/* Samples times weights. The output may be the input. */
#include "common/runs.h"

typedef struct {
  snugfit_rows input, output;
  int32_t lines, length; /* in a row, and of each */
  int32_t shift;
} snugfit_apply_window_params;

SNUGFIT_KERNEL void snugfit_apply_window(const snugfit_apply_window_params *p, int32_t first,
                                         int32_t end, const void *input, const void *weights,
                                         void *output) {
  const int32_t shift = p->shift;
  for (int32_t row = first; row < end; ++row) {
    for (int32_t line = 0; line < p->lines; ++line) {
      int32_t count = p->length;
      const int16_t *a = (const int16_t *)snugfit_read_row(input, p->input, row) + line * count;
      const int16_t *b = weights;
      int16_t *to = (int16_t *)snugfit_write_row(output, p->output, row) + line * count;
      SNUGFIT_RUN(int16_t, int16_t, 4,
                  snugfit_saturate_s16_s32(snugfit_shift_right_s32(snugfit_mul_s32(x, y), shift)));
    }
  }
}
