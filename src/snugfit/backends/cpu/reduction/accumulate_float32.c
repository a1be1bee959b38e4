/* Folds rows of float32 elements into totals that last from call to call. */
#include "reduction/statistic_float32.h"

typedef SNUGFIT_ACCUMULATE_TABLE(snugfit_statistic_float32) snugfit_accumulate_float32_params;

SNUGFIT_KERNEL void snugfit_accumulate_float32(const snugfit_accumulate_float32_params *p,
                                               int32_t first, int32_t end, const void *input,
                                               void *totals) {
  for (int32_t y = first; y < end; ++y) {
    const float *row = snugfit_read_row(input, p->input, y);
    for (int32_t number = 0; number < p->kept.lines; ++number) {
      const snugfit_line line = snugfit_find_line(&p->kept, number);
      const float *from = row + line.offsets[0];
      float *to = (float *)totals + line.offsets[1];
      for (int32_t i = 0; i < p->kept.axes[0].count; ++i) {
        to[i] = snugfit_fold_nest_float32(p->statistic.kind, to[i], from + i, &p->folded);
      }
    }
  }
}
