/* Bilinear resizing of float32, uint8 or int16, in float32.
 *
 * Integers choose the pixels, so that no compiler's rounding can move the footprint. The weights
 * and the order of the sum are LiteRT's, on which uint8's ties depend.
 */
#include "common/real.h"
#include "resampling/sampling.h"

typedef struct {
  snugfit_rows input, output; /* the images of a batch count as one tall image */
  snugfit_sampling vertical, horizontal;
  int32_t channels;
  int32_t element_size;
  float centre;    /* of a pixel, from its index */
  float scales[2]; /* input pixels to one output pixel, down and across */
} snugfit_interpolate_real_params;

/* A fused multiply-add would move an integer result at a tie, and clang fuses despite pragmas. */
static inline float snugfit_rounded_product(float x, float y) {
#if defined(__clang__)
  const volatile float product = x * y;
  return product;
#else
  return x * y;
#endif
}

static inline float snugfit_between_real(float top_left, float top_right, float bottom_left,
                                         float bottom_right, float down, float across) {
  return snugfit_rounded_product(top_left * (1 - down), 1 - across) +
         snugfit_rounded_product(bottom_left * down, 1 - across) +
         snugfit_rounded_product(top_right * (1 - down), across) +
         snugfit_rounded_product(bottom_right * down, across);
}

SNUGFIT_KERNEL void snugfit_interpolate_real(const snugfit_interpolate_real_params *p,
                                             int32_t first, int32_t end, const void *input,
                                             void *output) {
  const int32_t channels = p->channels;
  const float centre = p->centre;
  for (int32_t y = first; y < end; ++y) {
    const int32_t top = y / p->vertical.count * (p->vertical.last + 1), row = y % p->vertical.count;
    const snugfit_neighbours rows = snugfit_find_neighbours(&p->vertical, row);
    const float down =
        snugfit_rounded_product((float)row + centre, p->scales[0]) - centre - (float)rows.lower;
    const void *above = snugfit_read_row(input, p->input, top + rows.lower);
    const void *below = snugfit_read_row(input, p->input, top + rows.upper);
    void *to = snugfit_write_row(output, p->output, y);
    for (int32_t x = 0; x < p->horizontal.count; ++x) {
      const snugfit_neighbours columns = snugfit_find_neighbours(&p->horizontal, x);
      const float across =
          snugfit_rounded_product((float)x + centre, p->scales[1]) - centre - (float)columns.lower;
      const int32_t left = columns.lower * channels, right = columns.upper * channels;
      if (p->element_size == 1) {
        const uint8_t *a = above, *b = below;
        for (int32_t c = 0; c < channels; ++c) {
          const float sum = snugfit_between_real(a[left + c], a[right + c], b[left + c],
                                                 b[right + c], down, across);
          ((uint8_t *)to)[x * channels + c] = (uint8_t)snugfit_limit_real(sum + 0.5f, 0, 255);
        }
      } else if (p->element_size == 2) {
        const int16_t *a = above, *b = below;
        for (int32_t c = 0; c < channels; ++c) {
          const float sum = snugfit_between_real(a[left + c], a[right + c], b[left + c],
                                                 b[right + c], down, across);
          const float rounded = sum + (sum < 0 ? -0.5f : 0.5f);
          ((int16_t *)to)[x * channels + c] = (int16_t)snugfit_limit_real(rounded, -32768, 32767);
        }
      } else {
        const float *a = above, *b = below;
        for (int32_t c = 0; c < channels; ++c) {
          ((float *)to)[x * channels + c] = snugfit_between_real(
              a[left + c], a[right + c], b[left + c], b[right + c], down, across);
        }
      }
    }
  }
}
