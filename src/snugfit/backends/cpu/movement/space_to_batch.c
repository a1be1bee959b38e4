/* Deals the pixels of padded images out to their phases. */
#include "movement/phases.h"

typedef struct {
  snugfit_rows output; /* the images of a batch count as one tall image */
  snugfit_phases phases;
  int32_t padding; /* each of its bytes */
} snugfit_space_to_batch_params;

SNUGFIT_KERNEL void snugfit_space_to_batch(const snugfit_space_to_batch_params *p, int32_t first,
                                           int32_t end, const void *input, void *output) {
  const snugfit_phase_axis down = p->phases.vertical, across = p->phases.horizontal;
  const int32_t batch = p->phases.batch, pixel = p->phases.pixel;
  for (int32_t y = first; y < end; ++y) {
    const int32_t image = y / down.phase_length % batch, phase = y / down.phase_length / batch;
    const int32_t row = y % down.phase_length * down.block + phase / across.block - down.before;
    uint8_t *to = (uint8_t *)output + snugfit_row(p->output, y);
    for (int32_t x = 0; x < across.phase_length; ++x, to += pixel) {
      const int32_t column = x * across.block + phase % across.block - across.before;
      if (row < 0 || row >= down.image_length || column < 0 || column >= across.image_length) {
        memset(to, (int)p->padding, (size_t)pixel);
      } else {
        const int32_t from = (image * down.image_length + row) * across.image_length + column;
        snugfit_move_small(to, (const uint8_t *)input + from * pixel, pixel);
      }
    }
  }
}
