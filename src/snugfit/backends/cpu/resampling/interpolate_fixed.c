/* Bilinear resizing of int8 or int16, with positions in 1/1024 of a pixel. */
#include "resampling/sampling.h"

typedef struct {
  snugfit_rows input, output; /* the images of a batch count as one tall image */
  snugfit_sampling vertical, horizontal;
  int32_t channels;
  int32_t element_size;
} snugfit_interpolate_fixed_params;

static inline snugfit_neighbours snugfit_fixed_neighbours(const snugfit_sampling *axis, int32_t i) {
  snugfit_neighbours neighbours = snugfit_find_neighbours(axis, i);
  neighbours.remainder = neighbours.remainder * 1024 / axis->divisor;
  return neighbours;
}

static inline int32_t snugfit_between_fixed(int32_t lower, int32_t upper, int32_t remainder) {
  return lower * 1024 + (upper - lower) * remainder;
}

SNUGFIT_KERNEL void snugfit_interpolate_fixed(const snugfit_interpolate_fixed_params *p,
                                              int32_t first, int32_t end, const void *input,
                                              void *output) {
  const int32_t channels = p->channels, unit = 1024 * 1024;
  for (int32_t y = first; y < end; ++y) {
    const int32_t top = y / p->vertical.count * (p->vertical.last + 1);
    const snugfit_neighbours rows = snugfit_fixed_neighbours(&p->vertical, y % p->vertical.count);
    const void *above = snugfit_read_row(input, p->input, top + rows.lower);
    const void *below = snugfit_read_row(input, p->input, top + rows.upper);
    void *to = snugfit_write_row(output, p->output, y);
    for (int32_t x = 0; x < p->horizontal.count; ++x) {
      const snugfit_neighbours columns = snugfit_fixed_neighbours(&p->horizontal, x);
      const int32_t left = columns.lower * channels, right = columns.upper * channels;
      if (p->element_size == 1) {
        const int8_t *a = above, *b = below;
        for (int32_t c = 0; c < channels; ++c) {
          const int32_t sum = snugfit_between_fixed(
              snugfit_between_fixed(a[left + c], a[right + c], columns.remainder),
              snugfit_between_fixed(b[left + c], b[right + c], columns.remainder), rows.remainder);
          ((int8_t *)to)[x * channels + c] = (int8_t)((sum + (sum < 0 ? -unit : unit) / 2) / unit);
        }
      } else {
        const int16_t *a = above, *b = below;
        for (int32_t c = 0; c < channels; ++c) {
          const int64_t high = snugfit_between_fixed(a[left + c], a[right + c], columns.remainder);
          const int64_t low = snugfit_between_fixed(b[left + c], b[right + c], columns.remainder);
          const int64_t sum = high * 1024 + (low - high) * rows.remainder;
          ((int16_t *)to)[x * channels + c] =
              (int16_t)((sum + (sum < 0 ? -unit : unit) / 2) / unit);
        }
      }
    }
  }
}
