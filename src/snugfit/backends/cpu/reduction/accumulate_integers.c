/* Folds rows of any integers into totals that last from call to call. */
#include "reduction/statistic_integers.h"

typedef SNUGFIT_ACCUMULATE_TABLE(snugfit_statistic_integers) snugfit_accumulate_integers_params;

SNUGFIT_KERNEL void snugfit_accumulate_integers(const snugfit_accumulate_integers_params *p,
                                                int32_t first, int32_t end, const void *input,
                                                void *totals) {
  for (int32_t y = first; y < end; ++y) {
    const void *row = snugfit_read_row(input, p->input, y);
    for (int32_t number = 0; number < p->kept.lines; ++number) {
      const snugfit_line line = snugfit_find_line(&p->kept, number);
      int64_t *to = (int64_t *)totals + line.offsets[1];
      for (int32_t i = 0; i < p->kept.axes[0].count; ++i) {
        to[i] =
            snugfit_fold_nest_integers(&p->statistic, to[i], row, line.offsets[0] + i, &p->folded);
      }
    }
  }
}
