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
  /* Indices [inner_first, inner_end) of a line need no mirror. Of those, every `period`-th falls
   * `advance` further in the input, so they move together. */
  int32_t inner_first, inner_end, period, advance;
  snugfit_sampling vertical;
  snugfit_sampling axes[7]; /* within a row, innermost first */
} snugfit_sample_params;

static inline int32_t snugfit_sampled(const snugfit_sampling *axis, int32_t i, int32_t repeats) {
  const int32_t index = (i * axis->stride + axis->offset) / axis->divisor;
  if (index < 0) return -index - repeats;
  return index > axis->last ? 2 * axis->last + repeats - index : index;
}

static inline void snugfit_sample_line(const snugfit_sample_params *p, uint8_t *to,
                                       const uint8_t *from) {
  const snugfit_sampling along = p->axes[0];
  const int32_t block = p->block, repeats = p->repeats_edge, period = p->period;
  for (int32_t x = p->inner_first; x < p->inner_first + period; ++x) {
    const snugfit_axis blocks = {(p->inner_end - 1 - x) / period + 1,
                                 {p->advance * block, period * block}};
    snugfit_move_blocks(to + x * block, from + block * snugfit_sampled(&along, x, 0), &blocks,
                        block);
  }
  for (int32_t x = 0; x < along.count; ++x) {
    if (x == p->inner_first && (x = p->inner_end) == along.count) break;
    snugfit_move_small(to + x * block, from + block * snugfit_sampled(&along, x, repeats), block);
  }
}

SNUGFIT_KERNEL void snugfit_sample(const snugfit_sample_params *p, int32_t first, int32_t end,
                                   const void *input, void *output) {
  const int32_t block = p->block, repeats = p->repeats_edge;
  const uint8_t *above = NULL; /* the last row made, which came from `above_row` */
  int32_t above_row = -1;
  for (int32_t y = first; y < end; ++y) {
    const int32_t row = snugfit_sampled(&p->vertical, y, repeats);
    uint8_t *to = snugfit_write_row(output, p->output, y);
    if (row == above_row) {
      snugfit_move(to, above, p->output.bytes);
      continue;
    }
    above = to, above_row = row;
    for (int32_t line = 0; line < p->lines; ++line) {
      const uint8_t *from = snugfit_read_row(input, p->input, row);
      int32_t pitch = block, rest = line;
      for (int32_t n = 1, lines = 1; lines < p->lines; lines *= p->axes[n++].count) {
        pitch *= p->axes[n - 1].last + 1;
        from += pitch * snugfit_sampled(&p->axes[n], rest % p->axes[n].count, repeats);
        rest /= p->axes[n].count;
      }
      snugfit_sample_line(p, to + line * p->axes[0].count * block, from);
    }
  }
}
