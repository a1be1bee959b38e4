/* From a channel's sum of products to its int8 result, in portable C. */
#ifndef SNUGFIT_RESCALE_H
#define SNUGFIT_RESCALE_H

#include "common/fixed_point.h"

typedef struct {
  int32_t zero_point;
  int32_t low, high; /* before the zero point is added */
} snugfit_range;

static inline int8_t snugfit_in_range(int32_t scaled, const snugfit_range *range) {
  return (int8_t)(snugfit_clamp(scaled, range->low, range->high) + range->zero_point);
}

/* A sum may wrap on its way, but the layers that come here end within int32, even once raised. */
static inline int8_t snugfit_rescaled(uint32_t sum, snugfit_scale scale,
                                      const snugfit_range *range) {
  if (scale.shift >= 0) {
    const int32_t raised = (int32_t)(sum << scale.shift);
    return snugfit_in_range(snugfit_multiply_high(raised, scale.multiplier), range);
  }
  /* snugfit_shift_round() without a branch: halves go upward, once a negative value has lost one.
   */
  const int32_t high = snugfit_multiply_high((int32_t)sum, scale.multiplier);
  return snugfit_in_range((((high + (high >> 31)) >> (-scale.shift - 1)) + 1) >> 1, range);
}

#endif
