/* Each output element is the input's at the positions rounded down, and mirrored where they pass an
 * edge: nearest-neighbour resizes and mirror pads.
 */
#include "common/move.h"
#include "resampling/sampling.h"

typedef struct {
  snugfit_rows input, output;
  int32_t repeats_edge; /* the mirror stands beyond the outermost element, not on it */
  int32_t block;        /* bytes in the last axes, which stay as they are */
  int32_t lines;        /* the product of all counts in `axes` but the first */
  snugfit_sampling vertical;
  snugfit_sampling axes[7]; /* within a row, innermost first */
} snugfit_sample_params;

static inline int32_t snugfit_sampled(const snugfit_sampling *axis, int32_t i, int32_t repeats) {
  const int32_t index = (i * axis->stride + axis->offset) / axis->divisor;
  if (index < 0) return -index - repeats;
  return index > axis->last ? 2 * axis->last + repeats - index : index;
}

SNUGFIT_KERNEL void snugfit_sample(const snugfit_sample_params *p, int32_t first, int32_t end,
                                   const void *input, void *output) {
  const snugfit_sampling along = p->axes[0];
  const int32_t block = p->block, repeats = p->repeats_edge;
  for (int32_t y = first; y < end; ++y) {
    const int32_t row = snugfit_row(p->input, snugfit_sampled(&p->vertical, y, repeats));
    uint8_t *to = (uint8_t *)output + snugfit_row(p->output, y);
    for (int32_t line = 0; line < p->lines; ++line) {
      const uint8_t *from = (const uint8_t *)input + row;
      int32_t pitch = block, rest = line;
      for (int32_t n = 1, lines = 1; lines < p->lines; lines *= p->axes[n++].count) {
        pitch *= p->axes[n - 1].last + 1;
        from += pitch * snugfit_sampled(&p->axes[n], rest % p->axes[n].count, repeats);
        rest /= p->axes[n].count;
      }
      for (int32_t x = 0; x < along.count; ++x, to += block) {
        snugfit_move_small(to, from + block * snugfit_sampled(&along, x, repeats), block);
      }
    }
  }
}
