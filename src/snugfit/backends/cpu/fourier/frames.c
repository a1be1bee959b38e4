/* Copies the samples under each place of a window, which are rows of the input, to a row. */
#include "primitives/primitives.h"

typedef struct {
  snugfit_rows input, output;
  int32_t size, stride, dilation, pad;
  int32_t samples;
  int32_t zero; /* the byte that padding is made of */
} snugfit_frames_params;

SNUGFIT_KERNEL void snugfit_frames(const snugfit_frames_params *p, int32_t first, int32_t end,
                                   const void *input, void *output) {
  const int32_t bytes = p->input.bytes, slots = p->input.slots, dilation = p->dilation;
  for (int32_t y = first; y < end; ++y) {
    uint8_t *to = snugfit_write_row(output, p->output, y);
    int32_t sample = y * p->stride - p->pad, left = p->size;
    for (; left > 0 && sample < 0; --left, sample += dilation, to += bytes) {
      memset(to, p->zero, (size_t)bytes);
    }
    /* Adjacent rows move as one block, up to the end of the ring. */
    int32_t slot = sample < 0 ? 0 : sample % slots;
    while (left > 0 && sample < p->samples) {
      const int32_t ahead = snugfit_smaller(slots - slot, p->samples - sample);
      const int32_t rows = dilation == 1 ? snugfit_smaller(left, ahead) : 1;
      snugfit_move(to, (const uint8_t *)input + slot * bytes, rows * bytes);
      to += rows * bytes, left -= rows, sample += rows * dilation, slot += rows * dilation;
      if (slot >= slots) slot -= slots;
    }
    if (left > 0) memset(to, p->zero, (size_t)(left * bytes));
  }
}
