/* A history is a ring that outlives the run. Its head moves on, and its steps stay where they are.
 */
#ifndef SNUGFIT_HISTORY_H
#define SNUGFIT_HISTORY_H

#include "common/move.h"

/* Evenly spaced places, counted in slots from the head. `first` and `stride` are below `slots`. */
typedef struct {
  int32_t slots, bytes;
  int32_t first, stride;
} snugfit_history_places;

static inline int32_t snugfit_slot_of(const snugfit_history_places *places, const void *head,
                                      int32_t n) {
  return (*(const int32_t *)head + places->first + n * places->stride) % places->slots;
}

/* How many of `count` places, from the one at `slot` on, lie side by side. */
static inline int32_t snugfit_adjacent(const snugfit_history_places *places, int32_t slot,
                                       int32_t count) {
  if (places->stride != 1) return 1;
  return count < places->slots - slot ? count : places->slots - slot;
}

static inline int32_t snugfit_slot_after(const snugfit_history_places *places, int32_t slot,
                                         int32_t n) {
  slot += n * places->stride;
  return slot < places->slots ? slot : slot - places->slots;
}

#endif
