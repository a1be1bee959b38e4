/* A statistic of int8 elements over any axes within a row, which may be the whole tensor. */
#include "reduction/statistic_int8.h"

typedef SNUGFIT_REDUCE_TABLE(snugfit_statistic_int8) snugfit_reduce_int8_params;

SNUGFIT_KERNEL void snugfit_reduce_int8(const snugfit_reduce_int8_params *p, int32_t first,
                                        int32_t end, const void *input, void *output) {
  const int32_t kind = p->statistic.kind, count = p->kept.axes[0].count;
  const int32_t start = snugfit_start_int8(&p->statistic, 0);
  for (int32_t y = first; y < end; ++y) {
    const int8_t *from = snugfit_read_row(input, p->input, y);
    int8_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t number = 0; number < p->kept.lines; ++number) {
      const snugfit_line line = snugfit_find_line(&p->kept, number);
      for (int32_t done = 0; done < count; done += SNUGFIT_STACK_LANES) {
        const int32_t lanes =
            count - done < SNUGFIT_STACK_LANES ? count - done : SNUGFIT_STACK_LANES;
        int32_t totals[SNUGFIT_STACK_LANES];
        for (int32_t lane = 0; lane < lanes; ++lane) totals[lane] = start;
        snugfit_fold_nest_int8(kind, totals, lanes, from + line.offsets[0] + done, &p->folded);
        snugfit_conclude_int8(&p->statistic, totals, lanes, p->terms, to + line.offsets[1] + done);
      }
    }
  }
}
