/* Reads steps from their places in a history, `count` of them for each row. */
#include "history/history.h"

typedef struct {
  snugfit_rows output;
  snugfit_history_places places;
  int32_t count;
} snugfit_recall_params;

SNUGFIT_KERNEL void snugfit_recall(const snugfit_recall_params *p, int32_t first, int32_t end,
                                   const void *history, const void *head, void *output) {
  const snugfit_history_places *places = &p->places;
  int32_t slot = snugfit_slot_of(places, head, first * p->count);
  for (int32_t y = first, rows; y < end; y += rows) {
    const int32_t row = y % p->output.slots;
    uint8_t *to = (uint8_t *)output + row * p->output.bytes;
    rows = end - y < p->output.slots - row ? end - y : p->output.slots - row;
    for (int32_t left = rows * p->count, steps; left > 0; left -= steps) {
      steps = snugfit_adjacent(places, slot, left);
      snugfit_move_small(to, (const uint8_t *)history + slot * places->bytes,
                         steps * places->bytes);
      to += steps * places->bytes, slot = snugfit_slot_after(places, slot, steps);
    }
  }
}
