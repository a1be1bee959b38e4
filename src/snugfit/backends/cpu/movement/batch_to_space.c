/* Interleaves phases into images, less their margins. */
#include "movement/phases.h"

typedef struct {
  snugfit_rows output; /* the images of a batch count as one tall image */
  snugfit_phases phases;
} snugfit_batch_to_space_params;

SNUGFIT_KERNEL void snugfit_batch_to_space(const snugfit_batch_to_space_params *p, int32_t first,
                                           int32_t end, const void *input, void *output) {
  const snugfit_phase_axis down = p->phases.vertical, across = p->phases.horizontal;
  const int32_t batch = p->phases.batch, pixel = p->phases.pixel;
  for (int32_t y = first; y < end; ++y) {
    const int32_t image = y / down.image_length, row = y % down.image_length + down.before;
    uint8_t *to = (uint8_t *)output + snugfit_row(p->output, y);
    for (int32_t x = 0; x < across.block && x < across.image_length; ++x) {
      const int32_t column = x + across.before;
      const int32_t phase = row % down.block * across.block + column % across.block;
      const int32_t line = (phase * batch + image) * down.phase_length + row / down.block;
      const int32_t from = line * across.phase_length + column / across.block;
      const snugfit_axis pixels = {(across.image_length - 1 - x) / across.block + 1,
                                   {pixel, across.block * pixel}};
      snugfit_move_blocks(to + x * pixel, (const uint8_t *)input + from * pixel, &pixels, pixel);
    }
  }
}
