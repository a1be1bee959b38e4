/* A statistic of any integers over any axes within a row, which may be the whole tensor. */
#include "reduction/statistic_integers.h"

typedef SNUGFIT_REDUCE_TABLE(snugfit_statistic_integers) snugfit_reduce_integers_params;

SNUGFIT_KERNEL void snugfit_reduce_integers(const snugfit_reduce_integers_params *p, int32_t first,
                                            int32_t end, const void *input, void *output) {
  const snugfit_statistic_integers *statistic = &p->statistic;
  const int64_t start = snugfit_start_integers(statistic, 0);
  for (int32_t y = first; y < end; ++y) {
    const void *from = snugfit_read_row(input, p->input, y);
    void *to = snugfit_write_row(output, p->output, y);
    for (int32_t number = 0; number < p->kept.lines; ++number) {
      const snugfit_line line = snugfit_find_line(&p->kept, number);
      for (int32_t i = 0; i < p->kept.axes[0].count; ++i) {
        const int64_t total =
            snugfit_fold_nest_integers(statistic, start, from, line.offsets[0] + i, &p->folded);
        snugfit_conclude_integers(statistic, total, p->terms, to, line.offsets[1] + i);
      }
    }
  }
}
