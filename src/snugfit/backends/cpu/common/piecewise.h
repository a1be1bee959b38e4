/* A function of int16 as straight lines between 513 knots, which knot_table() makes. */
#ifndef SNUGFIT_PIECEWISE_H
#define SNUGFIT_PIECEWISE_H

#include "common/fixed_point.h"

#define SNUGFIT_KNOTS 513

/* Beyond int16, x counts as the nearest value within. */
static inline int32_t snugfit_between_knots(const int16_t *knots, int32_t x) {
  const int32_t position = snugfit_clamp(x, INT16_MIN, INT16_MAX) - INT16_MIN;
  const int16_t *knot = knots + position / 128;
  return knot[0] + (((knot[1] - knot[0]) * (position % 128) + 64) >> 7);
}

#endif
