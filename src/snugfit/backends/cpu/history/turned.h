/* Lets any kernel read a history. It finds row y at slot y % slots, so it is asked for rows of a
 * much taller result: those whose inputs fall in the slots where the head has put the steps. */
#ifndef SNUGFIT_TURNED_H
#define SNUGFIT_TURNED_H

#include "common/kernel.h"

static inline int32_t snugfit_turned_band(const void *head, int32_t place, int32_t divisor,
                                          int32_t inverse, int32_t bands) {
  const uint32_t slot = (uint32_t)(*(const int32_t *)head + place);
  return (int32_t)(slot / (uint32_t)divisor * (uint32_t)inverse % (uint32_t)bands);
}

#endif
