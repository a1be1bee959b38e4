/* The maximum or the sum of each line along the last axis. */
#ifndef SNUGFIT_ALONG_H
#define SNUGFIT_ALONG_H

#include <math.h>

#include "common/lines.h"
#include "reduction/conclusion.h"

typedef struct {
  snugfit_rows input, output;
  int32_t length;
  snugfit_conclusion statistic;
} snugfit_along_params;

SNUGFIT_INLINED float snugfit_largest_or_nan(const uint8_t *from, int32_t count) {
  snugfit_f32v most = snugfit_splat_f32(-INFINITY);
  SNUGFIT_WALK(count, 4, snugfit_f32v, 4, from, snugfit_load_real_lanes(at, lanes),
               most = snugfit_max_or_nan(
                   most, lanes.is_part ? snugfit_select_f32(lanes.mask, x, most) : x), );
  float each[SNUGFIT_F32_LANES];
  snugfit_store_f32(each, most);
  float largest = each[0];
  for (int lane = 1; lane < SNUGFIT_F32_LANES; ++lane) {
    if (each[lane] > largest || each[lane] != each[lane]) largest = each[lane];
  }
  return largest;
}

SNUGFIT_INLINED void snugfit_fold_lines(snugfit_method m, const snugfit_along_params *p,
                                        uint8_t *totals, const uint8_t *from, int32_t count) {
  const int32_t length = p->length, start = snugfit_start_of(m, &p->statistic, length, length);
  const int sums = m.folding == SNUGFIT_BY_SUM;
  for (; count > 0; --count, totals += snugfit_size_of(snugfit_total_type(m))) {
    if (!snugfit_is_real(m)) {
      snugfit_put(snugfit_total_type(m), totals,
                  snugfit_fold_line(m.type, sums, start, from, length));
    } else if (sums) {
      SNUGFIT_SUM_REALS(*(float *)totals, from, length, 4, x);
    } else if (m.folding == SNUGFIT_BY_MAXIMUM_OR_NAN) {
      *(float *)totals = snugfit_largest_or_nan(from, length);
    } else {
      *(float *)totals = snugfit_largest_real(-INFINITY, (const float *)from, length);
    }
    from = snugfit_step(from, length * snugfit_size_of(m.type));
  }
}

SNUGFIT_INLINED void snugfit_reduce_lines(snugfit_method m, const snugfit_along_params *p,
                                          uint8_t *to, const uint8_t *from, int32_t count) {
  const int32_t size = snugfit_size_of(m.type);
  int32_t words[SNUGFIT_WAITING_BYTES / 4];
  for (int32_t taken; count > 0; count -= taken, to += taken * size) {
    taken = snugfit_sums_wait(m) ? snugfit_smaller(count, SNUGFIT_WAITING_BYTES / 4) : count;
    uint8_t *const totals = snugfit_sums_wait(m) ? (uint8_t *)words : to;
    snugfit_fold_lines(m, p, totals, from, taken);
    if (m.folding == SNUGFIT_BY_SUM)
      snugfit_conclude(m, &p->statistic, to, totals, taken, p->length);
    from += taken * p->length * size;
  }
}

#define SNUGFIT_ALONG_KERNEL(name, type, folding)                                                 \
  typedef snugfit_along_params name##_params;                                                     \
                                                                                                  \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           void *output) {                                                        \
    SNUGFIT_EACH_RUN(uint8_t, uint8_t,                                                            \
                     snugfit_reduce_lines((snugfit_method){type, folding}, p, to, a,              \
                                          count / snugfit_size_of(type)))                         \
  }

#endif
