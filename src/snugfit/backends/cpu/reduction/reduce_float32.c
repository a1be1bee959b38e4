/* A statistic of float32 elements over any axes within a row, which may be the whole tensor. */
#include "reduction/statistic_float32.h"

typedef SNUGFIT_REDUCE_TABLE(snugfit_statistic_float32) snugfit_reduce_float32_params;

SNUGFIT_KERNEL void snugfit_reduce_float32(const snugfit_reduce_float32_params *p, int32_t first,
                                           int32_t end, const void *input, void *output) {
  const int32_t kind = p->statistic.kind, count = p->kept.axes[0].count;
  const float start = snugfit_start_float32(kind, 0);
  for (int32_t y = first; y < end; ++y) {
    const float *from = snugfit_read_row(input, p->input, y);
    float *to = snugfit_write_row(output, p->output, y);
    for (int32_t number = 0; number < p->kept.lines; ++number) {
      const snugfit_line line = snugfit_find_line(&p->kept, number);
      for (int32_t i = 0; i < count; ++i) {
        const float total =
            snugfit_fold_nest_float32(kind, start, from + line.offsets[0] + i, &p->folded);
        to[line.offsets[1] + i] = snugfit_conclude_float32(&p->statistic, total, p->terms);
      }
    }
  }
}
