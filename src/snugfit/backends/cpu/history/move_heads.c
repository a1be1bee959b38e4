/* Moves the head of each history on. `rings` has the slots and the turn of each. */
#include "common/kernel.h"

typedef struct {
  int32_t count;
} snugfit_move_heads_params;

SNUGFIT_KERNEL void snugfit_move_heads(const snugfit_move_heads_params *p, int32_t first,
                                       int32_t end, const void *rings, void *heads) {
  (void)first, (void)end;
  const int32_t *ring = rings;
  int32_t *head = heads;
  for (int32_t left = p->count; left > 0; --left, ++head, ring += 2) {
    const int32_t next = *head + ring[1];
    *head = next < ring[0] ? next : next - ring[0];
  }
}
