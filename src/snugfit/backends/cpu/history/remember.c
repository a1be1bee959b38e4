/* Writes steps to their places in a history. With a `pitch` of 0, they are all the input's first.
 */
#include "history/history.h"

typedef struct {
  snugfit_history_places places;
  int32_t count, pitch;
} snugfit_remember_params;

SNUGFIT_KERNEL void snugfit_remember(const snugfit_remember_params *p, int32_t first, int32_t end,
                                     const void *input, void *history, const void *head) {
  (void)first, (void)end;
  const snugfit_history_places *places = &p->places;
  const uint8_t *from = input;
  int32_t slot = snugfit_slot_of(places, head, 0);
  for (int32_t left = p->count, steps; left > 0; left -= steps) {
    steps = p->pitch ? snugfit_adjacent(places, slot, left) : 1;
    snugfit_move_small((uint8_t *)history + slot * places->bytes, from, steps * places->bytes);
    from += steps * p->pitch, slot = snugfit_slot_after(places, slot, steps);
  }
}
