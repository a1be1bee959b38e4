/* Copies the right input's elements to the output, with broadcasting: all of them, or only those
 * for which the boolean on the left holds.
 */
#include "common/move.h"
#include "elementwise/broadcast.h"

typedef struct {
  snugfit_rows left, right, output;
  snugfit_nest nest;
  int32_t size; /* of an element */
  int32_t always;
} snugfit_select_params;

static inline void snugfit_select_line(const snugfit_select_params *p, const uint8_t *conditions,
                                       const uint8_t *from, uint8_t *to) {
  const snugfit_axis axis = p->nest.axes[0];
  const int32_t size = p->size, always = p->always;
  for (int32_t i = 0; i < axis.count; ++i, from += size * axis.steps[1], to += size) {
    if (always || conditions[i * axis.steps[0]]) snugfit_move_small(to, from, size);
  }
}

SNUGFIT_BROADCASTING_KERNEL(snugfit_select)
