/* Quantized elements whose type is given in a table. */
#ifndef SNUGFIT_INTEGERS_H
#define SNUGFIT_INTEGERS_H

#include "fixed_point.h"

typedef enum {
  SNUGFIT_STORED_INT8,
  SNUGFIT_STORED_UINT8,
  SNUGFIT_STORED_INT16
} snugfit_integer_type;

typedef struct {
  int32_t type; /* a snugfit_integer_type */
  int32_t zero;
  int32_t low, high;
} snugfit_integers;

/* Element i, in steps from real zero. */
static inline int32_t snugfit_load_steps(snugfit_integers integers, const void *row, int32_t i) {
  if (integers.type == SNUGFIT_STORED_INT8) return ((const int8_t *)row)[i] - integers.zero;
  if (integers.type == SNUGFIT_STORED_UINT8) return ((const uint8_t *)row)[i] - integers.zero;
  return ((const int16_t *)row)[i] - integers.zero;
}

static inline void snugfit_store_steps(snugfit_integers integers, void *row, int32_t i,
                                       int32_t steps) {
  const int32_t zero = integers.zero;
  const int32_t stored = snugfit_clamp(steps, integers.low - zero, integers.high - zero) + zero;
  if (integers.type == SNUGFIT_STORED_INT16) {
    ((int16_t *)row)[i] = (int16_t)stored;
  } else {
    ((uint8_t *)row)[i] = (uint8_t)stored;
  }
}

#endif
