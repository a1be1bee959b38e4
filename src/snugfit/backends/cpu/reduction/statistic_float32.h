/* Totals of float32 elements. */
#ifndef SNUGFIT_STATISTIC_FLOAT32_H
#define SNUGFIT_STATISTIC_FLOAT32_H

#include <math.h>

#include "common/real.h"
#include "reduction/statistic.h"

typedef struct {
  int32_t kind;    /* a snugfit_statistic_kind, neither scaled nor truncated */
  int32_t divides; /* an average, rather than multiplying it */
  float low, high;
} snugfit_statistic_float32;

/* The total of so many zeros. */
static inline float snugfit_start_float32(int32_t kind, int32_t zeros) {
  if (zeros > 0) return 0.0f;
  if (kind == SNUGFIT_MAXIMUM || kind == SNUGFIT_MAXIMUM_OR_NAN) return -INFINITY;
  if (kind == SNUGFIT_MINIMUM || kind == SNUGFIT_MINIMUM_OR_NAN) return INFINITY;
  return kind == SNUGFIT_PRODUCT ? 1.0f : 0.0f;
}

static inline float snugfit_fold_float32(int32_t kind, float total, const float *from,
                                         int32_t count, int32_t step) {
  if (kind == SNUGFIT_MAXIMUM) {
    for (int32_t i = 0; i < count; ++i) total = from[i * step] > total ? from[i * step] : total;
  } else if (kind == SNUGFIT_AVERAGE || kind == SNUGFIT_SUM) {
    for (int32_t i = 0; i < count; ++i) total += from[i * step];
  } else if (kind == SNUGFIT_MINIMUM) {
    for (int32_t i = 0; i < count; ++i) total = from[i * step] < total ? from[i * step] : total;
  } else if (kind == SNUGFIT_PRODUCT) {
    for (int32_t i = 0; i < count; ++i) total *= from[i * step];
  } else {
    for (int32_t i = 0; i < count; ++i) {
      const float x = from[i * step];
      if (x != x || (kind == SNUGFIT_MAXIMUM_OR_NAN ? x > total : x < total)) total = x;
    }
  }
  return total;
}

static inline float snugfit_fold_nest_float32(int32_t kind, float total, const float *from,
                                              const snugfit_nest *nest) {
  for (int32_t number = 0; number < nest->lines; ++number) {
    const float *line = from + snugfit_find_line(nest, number).offsets[0];
    total = snugfit_fold_float32(kind, total, line, nest->axes[0].count, nest->axes[0].steps[0]);
  }
  return total;
}

static inline float snugfit_conclude_float32(const snugfit_statistic_float32 *statistic,
                                             float total, int32_t terms) {
  if (statistic->kind == SNUGFIT_AVERAGE) {
    total = statistic->divides ? total / (float)terms : total * (1.0f / (float)terms);
  }
  return snugfit_limit_real(total, statistic->low, statistic->high);
}

#endif
