/* Turns accumulated totals into int8 results, all in one row. */
#include "reduction/statistic_int8.h"

typedef SNUGFIT_FINISH_TABLE(snugfit_statistic_int8) snugfit_finish_int8_params;

SNUGFIT_KERNEL void snugfit_finish_int8(const snugfit_finish_int8_params *p, int32_t first,
                                        int32_t end, const void *totals, void *output) {
  (void)first, (void)end;
  snugfit_conclude_int8(&p->statistic, totals, p->count, p->terms, output);
}
