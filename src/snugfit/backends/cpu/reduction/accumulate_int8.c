/* Folds rows of int8 elements into totals that last from call to call. */
#include "reduction/statistic_int8.h"

typedef SNUGFIT_ACCUMULATE_TABLE(snugfit_statistic_int8) snugfit_accumulate_int8_params;

SNUGFIT_KERNEL void snugfit_accumulate_int8(const snugfit_accumulate_int8_params *p, int32_t first,
                                            int32_t end, const void *input, void *totals) {
  for (int32_t y = first; y < end; ++y) {
    const int8_t *row = snugfit_read_row(input, p->input, y);
    for (int32_t number = 0; number < p->kept.lines; ++number) {
      const snugfit_line line = snugfit_find_line(&p->kept, number);
      const int8_t *from = row + line.offsets[0];
      int32_t *to = (int32_t *)totals + line.offsets[1];
      snugfit_fold_nest_int8(p->statistic.kind, to, p->kept.axes[0].count, from, &p->folded);
    }
  }
}
