/* int32 totals of int8 elements. Neighbouring elements that go to neighbouring totals are lanes. */
#ifndef SNUGFIT_STATISTIC_INT8_H
#define SNUGFIT_STATISTIC_INT8_H

#include "common/fixed_point.h"
#include "common/nest.h"
#include "reduction/statistic.h"

#ifdef __ARM_FEATURE_MVE
#include <arm_mve.h>
#endif

/* How many totals a kernel keeps on its stack. */
#define SNUGFIT_STACK_LANES 16

typedef struct {
  int32_t kind; /* a snugfit_statistic_kind */
  int32_t input_zero;
  int32_t multiplier, shift, output_zero; /* of a scaled sum */
  int32_t low, high;
} snugfit_statistic_int8;

/* The total of so many real zeros. */
static inline int32_t snugfit_start_int8(const snugfit_statistic_int8 *statistic, int32_t zeros) {
  if (statistic->kind != SNUGFIT_MAXIMUM) return zeros * statistic->input_zero;
  return zeros > 0 ? statistic->input_zero : INT8_MIN;
}

static inline int32_t snugfit_larger(int32_t a, int32_t b) { return a > b ? a : b; }

static inline void snugfit_fold_four_lanes(int32_t kind, int32_t *totals, const int8_t *from,
                                           int32_t count, int32_t step) {
#ifdef __ARM_FEATURE_MVE
  int32x4_t total = vldrwq_s32(totals);
  if (kind == SNUGFIT_MAXIMUM) {
    for (int32_t i = 0; i < count; ++i) total = vmaxq_s32(total, vldrbq_s32(from + i * step));
  } else {
    for (int32_t i = 0; i < count; ++i) total = vaddq_s32(total, vldrbq_s32(from + i * step));
  }
  vstrwq_s32(totals, total);
#else
  int32_t a = totals[0], b = totals[1], c = totals[2], d = totals[3];
  if (kind == SNUGFIT_MAXIMUM) {
    for (int32_t i = 0; i < count; ++i) {
      const int8_t *at = from + i * step;
      a = snugfit_larger(a, at[0]), b = snugfit_larger(b, at[1]);
      c = snugfit_larger(c, at[2]), d = snugfit_larger(d, at[3]);
    }
  } else {
    for (int32_t i = 0; i < count; ++i) {
      const int8_t *at = from + i * step;
      a += at[0], b += at[1], c += at[2], d += at[3];
    }
  }
  totals[0] = a, totals[1] = b, totals[2] = c, totals[3] = d;
#endif
}

#ifdef __ARM_FEATURE_MVE
/* Four vectors a turn, to spend less on the loop. */
static inline void snugfit_sum_sixteen_lanes(int32_t *totals, const int8_t *from, int32_t count,
                                             int32_t step) {
  int32x4_t a = vldrwq_s32(totals), b = vldrwq_s32(totals + 4);
  int32x4_t c = vldrwq_s32(totals + 8), d = vldrwq_s32(totals + 12);
  for (int32_t i = 0; i < count; ++i) {
    const int8_t *at = from + i * step;
    a = vaddq_s32(a, vldrbq_s32(at)), b = vaddq_s32(b, vldrbq_s32(at + 4));
    c = vaddq_s32(c, vldrbq_s32(at + 8)), d = vaddq_s32(d, vldrbq_s32(at + 12));
  }
  vstrwq_s32(totals, a), vstrwq_s32(totals + 4, b);
  vstrwq_s32(totals + 8, c), vstrwq_s32(totals + 12, d);
}
#endif

/* Folds from[lane + i * step] into totals[lane], for every i below `count`. */
static inline void snugfit_fold_int8(int32_t kind, int32_t *totals, int32_t lanes,
                                     const int8_t *from, int32_t count, int32_t step) {
#ifdef __ARM_FEATURE_MVE
  for (; kind != SNUGFIT_MAXIMUM && lanes >= 16; lanes -= 16, totals += 16, from += 16) {
    snugfit_sum_sixteen_lanes(totals, from, count, step);
  }
#endif
  for (; lanes >= 4; lanes -= 4, totals += 4, from += 4) {
    snugfit_fold_four_lanes(kind, totals, from, count, step);
  }
  for (; lanes > 0; --lanes, ++totals, ++from) {
    int32_t total = *totals;
    if (kind == SNUGFIT_MAXIMUM) {
      for (int32_t i = 0; i < count; ++i) total = snugfit_larger(total, from[i * step]);
    } else {
      for (int32_t i = 0; i < count; ++i) total += from[i * step];
    }
    *totals = total;
  }
}

static inline void snugfit_fold_nest_int8(int32_t kind, int32_t *totals, int32_t lanes,
                                          const int8_t *from, const snugfit_nest *nest) {
  for (int32_t number = 0; number < nest->lines; ++number) {
    const int8_t *line = from + snugfit_find_line(nest, number).offsets[0];
    snugfit_fold_int8(kind, totals, lanes, line, nest->axes[0].count, nest->axes[0].steps[0]);
  }
}

/* The results for totals of `terms` elements each. */
static inline void snugfit_conclude_int8(const snugfit_statistic_int8 *statistic,
                                         const int32_t *totals, int32_t lanes, int32_t terms,
                                         int8_t *to) {
  const int32_t kind = statistic->kind, low = statistic->low, high = statistic->high;
  for (int32_t lane = 0; lane < lanes; ++lane) {
    int32_t x = totals[lane];
    if (kind == SNUGFIT_AVERAGE) {
      x = (x > 0 ? x + (terms >> 1) : x - (terms >> 1)) / terms;
    } else if (kind == SNUGFIT_SCALED_SUM) {
      x = snugfit_requantize(x - terms * statistic->input_zero, statistic->multiplier,
                             statistic->shift);
      x = snugfit_clamp(x, -255, 255) + statistic->output_zero;
    }
    to[lane] = (int8_t)snugfit_clamp(x, low, high);
  }
}

#endif
