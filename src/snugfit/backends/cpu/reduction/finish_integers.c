/* Turns accumulated totals into results of any integer type, all in one row. */
#include "reduction/statistic_integers.h"

typedef SNUGFIT_FINISH_TABLE(snugfit_statistic_integers) snugfit_finish_integers_params;

SNUGFIT_KERNEL void snugfit_finish_integers(const snugfit_finish_integers_params *p, int32_t first,
                                            int32_t end, const void *totals, void *output) {
  (void)first, (void)end;
  const int64_t *from = totals;
  for (int32_t i = 0; i < p->count; ++i) {
    snugfit_conclude_integers(&p->statistic, from[i], p->terms, output, i);
  }
}
