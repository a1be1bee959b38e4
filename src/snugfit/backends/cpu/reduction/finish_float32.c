/* Turns accumulated totals into float32 results, all in one row. */
#include "reduction/statistic_float32.h"

typedef SNUGFIT_FINISH_TABLE(snugfit_statistic_float32) snugfit_finish_float32_params;

SNUGFIT_KERNEL void snugfit_finish_float32(const snugfit_finish_float32_params *p, int32_t first,
                                           int32_t end, const void *totals, void *output) {
  (void)first, (void)end;
  const float *from = totals;
  float *to = output;
  for (int32_t i = 0; i < p->count; ++i)
    to[i] = snugfit_conclude_float32(&p->statistic, from[i], p->terms);
}
