/* int32 totals of int8 elements. Neighbouring elements that go to neighbouring totals are lanes. */
#ifndef SNUGFIT_STATISTIC_INT8_H
#define SNUGFIT_STATISTIC_INT8_H

#include "common/fixed_point.h"
#include "primitives/primitives.h"
#include "reduction/statistic.h"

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

/* Where there are vectors, pools take their maxima in bytes. The rest are not worth the code. */
#define SNUGFIT_UNROLLS_MAXIMA (SNUGFIT_S32_LANES == 1)

/* Four vectors a turn, to spend less on the loop. */
static inline void snugfit_fold_four_vectors(int32_t kind, int32_t *totals, const int8_t *from,
                                             int32_t count, int32_t step) {
  const int n = SNUGFIT_S32_LANES;
  snugfit_s32v a = snugfit_load_s32(totals), b = snugfit_load_s32(totals + n);
  snugfit_s32v c = snugfit_load_s32(totals + 2 * n), d = snugfit_load_s32(totals + 3 * n);
  if (SNUGFIT_UNROLLS_MAXIMA && kind == SNUGFIT_MAXIMUM) {
    for (int32_t i = 0; i < count; ++i) {
      const int8_t *at = from + i * step;
      a = snugfit_max_s32(a, snugfit_widen_s32(at));
      b = snugfit_max_s32(b, snugfit_widen_s32(at + n));
      c = snugfit_max_s32(c, snugfit_widen_s32(at + 2 * n));
      d = snugfit_max_s32(d, snugfit_widen_s32(at + 3 * n));
    }
  } else {
    for (int32_t i = 0; i < count; ++i) {
      const int8_t *at = from + i * step;
      a = snugfit_add_s32(a, snugfit_widen_s32(at));
      b = snugfit_add_s32(b, snugfit_widen_s32(at + n));
      c = snugfit_add_s32(c, snugfit_widen_s32(at + 2 * n));
      d = snugfit_add_s32(d, snugfit_widen_s32(at + 3 * n));
    }
  }
  snugfit_store_s32(totals, a), snugfit_store_s32(totals + n, b);
  snugfit_store_s32(totals + 2 * n, c), snugfit_store_s32(totals + 3 * n, d);
}

static inline void snugfit_fold_vector(int32_t kind, int32_t *totals, const int8_t *from,
                                       int32_t count, int32_t step) {
  snugfit_s32v a = snugfit_load_s32(totals);
  if (kind == SNUGFIT_MAXIMUM) {
    for (int32_t i = 0; i < count; ++i) a = snugfit_max_s32(a, snugfit_widen_s32(from + i * step));
  } else {
    for (int32_t i = 0; i < count; ++i) a = snugfit_add_s32(a, snugfit_widen_s32(from + i * step));
  }
  snugfit_store_s32(totals, a);
}

/* Folds from[lane + i * step] into totals[lane], for every i below `count`. */
static inline void snugfit_fold_int8(int32_t kind, int32_t *totals, int32_t lanes,
                                     const int8_t *from, int32_t count, int32_t step) {
  const int n = SNUGFIT_S32_LANES;
  for (; (SNUGFIT_UNROLLS_MAXIMA || kind != SNUGFIT_MAXIMUM) && lanes >= 4 * n;
       lanes -= 4 * n, totals += 4 * n, from += 4 * n) {
    snugfit_fold_four_vectors(kind, totals, from, count, step);
  }
  for (; n > 1 && lanes >= n; lanes -= n, totals += n, from += n) {
    snugfit_fold_vector(kind, totals, from, count, step);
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
