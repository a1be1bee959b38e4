/* Picks one element for each index, from that index's own line. Returns 1 if one is out of range.
 */
#include "common/move.h"
#include "indexing/coordinates.h"

typedef struct {
  int32_t size;   /* of an element */
  int32_t groups; /* of `step` interleaved lines */
  int32_t step;
  int32_t points; /* picked from each line */
  snugfit_coordinates line;
} snugfit_gather_elements_params;

SNUGFIT_KERNEL int32_t snugfit_gather_elements(const snugfit_gather_elements_params *p,
                                               int32_t first, int32_t end, const void *input,
                                               const void *indices, void *output) {
  const snugfit_coordinates line = {p->line.size, 1, {p->line.lengths[0]}};
  const int32_t size = p->size, step = p->step;
  const uint8_t *from = input;
  uint8_t *to = output;
  (void)first, (void)end;
  for (int32_t group = 0, point = 0; group < p->groups; ++group) {
    for (int32_t left = p->points; left > 0; --left) {
      for (int32_t i = 0; i < step; ++i, to += size) {
        const int32_t cell = snugfit_find_cell(&line, indices, point++);
        if (cell < 0) return 1;
        snugfit_move_small(to, from + (cell * step + i) * size, size);
      }
    }
    from += line.lengths[0] * step * size;
  }
  return 0;
}
