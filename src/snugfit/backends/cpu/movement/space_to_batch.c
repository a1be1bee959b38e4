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
    /* Pixels [left, right) of the phase are within the image. */
    const int32_t column = phase % across.block - across.before, last = across.block - 1;
    const int32_t left = (last - column) / across.block;
    const int32_t right =
        snugfit_smaller((across.image_length - column + last) / across.block, across.phase_length);
    const int is_inside = row >= 0 && row < down.image_length && left < right;
    if (!is_inside || right - left < across.phase_length) {
      memset(to, (int)p->padding, (size_t)p->output.bytes);
    }
    if (is_inside) {
      const int32_t line = (image * down.image_length + row) * across.image_length;
      const uint8_t *from = (const uint8_t *)input + (line + left * across.block + column) * pixel;
      const snugfit_axis pixels = {right - left, {across.block * pixel, pixel}};
      snugfit_move_blocks(to + left * pixel, from, &pixels, pixel);
    }
  }
}
