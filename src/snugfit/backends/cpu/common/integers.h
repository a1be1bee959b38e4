/* Quantized elements whose type is given in a table. */
#ifndef SNUGFIT_INTEGERS_H
#define SNUGFIT_INTEGERS_H

#include "common/fixed_point.h"

typedef enum {
  SNUGFIT_STORED_INT8,
  SNUGFIT_STORED_UINT8,
  SNUGFIT_STORED_INT16,
  SNUGFIT_STORED_INT32
} snugfit_integer_type;

typedef struct {
  int32_t type; /* a snugfit_integer_type */
  int32_t zero;
  int32_t low, high; /* within int32 of `zero` */
} snugfit_integers;

static inline int32_t snugfit_times(int32_t x, snugfit_scale factor) {
  return snugfit_requantize(x, factor.multiplier, factor.shift);
}

/* Element i, in steps from real zero. */
static inline int32_t snugfit_load_steps(snugfit_integers integers, const void *row, int32_t i) {
  if (integers.type == SNUGFIT_STORED_INT8) return ((const int8_t *)row)[i] - integers.zero;
  if (integers.type == SNUGFIT_STORED_UINT8) return ((const uint8_t *)row)[i] - integers.zero;
  if (integers.type == SNUGFIT_STORED_INT16) return ((const int16_t *)row)[i] - integers.zero;
  return snugfit_saturate((int64_t)((const int32_t *)row)[i] - integers.zero);
}

static inline void snugfit_store_steps(snugfit_integers integers, void *row, int32_t i,
                                       int32_t steps) {
  const int32_t zero = integers.zero;
  const int32_t stored = snugfit_clamp(steps, integers.low - zero, integers.high - zero) + zero;
  if (integers.type < SNUGFIT_STORED_INT16) {
    ((uint8_t *)row)[i] = (uint8_t)stored;
  } else if (integers.type == SNUGFIT_STORED_INT16) {
    ((int16_t *)row)[i] = (int16_t)stored;
  } else {
    ((int32_t *)row)[i] = stored;
  }
}

#endif
