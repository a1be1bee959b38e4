/* Bilinear resizing of float32, uint8 or int16, in float32.
 *
 * Integers choose the pixels, so that no compiler's rounding can move the footprint. The weights
 * are LiteRT's. So for integers is the order of the products and the sum, on which their ties
 * depend.
 */
#include "common/exponential.h"
#include "resampling/cells.h"

typedef struct {
  snugfit_rows input, output; /* the images of a batch count as one tall image */
  snugfit_sampling vertical;
  int32_t width, channels; /* of the output */
  int32_t element_size;
  float centre; /* of a pixel, from its index */
  float scale;  /* input rows to one output row */
} snugfit_interpolate_real_params;

/* A fused multiply-add would move an integer result at a tie, and clang fuses despite pragmas. */
#if defined(__clang__)
#define SNUGFIT_UNFUSED volatile
#else
#define SNUGFIT_UNFUSED
#endif

static inline float snugfit_rounded_product(float x, float y) {
  const SNUGFIT_UNFUSED float product = x * y;
  return product;
}

SNUGFIT_INLINED snugfit_f32v snugfit_weighed(snugfit_s32v x, float down, float across) {
  const SNUGFIT_UNFUSED snugfit_f32v product =
      snugfit_mul_n_f32(snugfit_mul_n_f32(snugfit_convert_f32(x), down), across);
  return product;
}

SNUGFIT_INLINED snugfit_s32v snugfit_blend_integers(snugfit_element type, const snugfit_s32v *x,
                                                    float down, float across) {
  snugfit_f32v sum = snugfit_weighed(x[0], 1 - down, 1 - across);
  sum = snugfit_add_f32(sum, snugfit_weighed(x[2], down, 1 - across));
  sum = snugfit_add_f32(sum, snugfit_weighed(x[1], 1 - down, across));
  sum = snugfit_add_f32(sum, snugfit_weighed(x[3], down, across));
  const int is_signed = type == SNUGFIT_OF_INT16;
  const snugfit_f32v half = snugfit_splat_f32(0.5f);
  const snugfit_s32v rounded = snugfit_truncate_f32(
      snugfit_add_f32(sum, is_signed ? snugfit_with_sign_f32(half, sum) : half));
  return snugfit_saturate_lanes(type, rounded);
}

SNUGFIT_INLINED snugfit_f32v snugfit_blend_reals(const snugfit_f32v *x, const float *weights) {
  const snugfit_f32v above =
      snugfit_add_scaled_f32(snugfit_mul_n_f32(x[0], weights[0]), x[1], weights[1]);
  const snugfit_f32v below =
      snugfit_add_scaled_f32(snugfit_mul_n_f32(x[2], weights[2]), x[3], weights[3]);
  return snugfit_add_f32(above, below);
}

SNUGFIT_INLINED void snugfit_interpolate_as(snugfit_element type,
                                            const snugfit_interpolate_real_params *p,
                                            const snugfit_cell_column *columns,
                                            const uint8_t *above, int32_t below, uint8_t *to,
                                            float down) {
  const int32_t channels = p->channels, size = snugfit_size_of(type);
  for (const snugfit_cell_column *const end = columns + p->width; columns != end; ++columns) {
    const snugfit_cell cell = snugfit_cell_at(columns, above, below, size * channels);
    const float across = columns->across.real, up = 1 - down, back = 1 - across;
    if (type == SNUGFIT_OF_FLOAT32) {
      const float weights[4] = {up * back, up * across, down * back, down * across};
      SNUGFIT_EACH_CHANNEL(cell, channels, size, snugfit_f32v, snugfit_load_real_lanes(at, lanes),
                           snugfit_store_real_lanes(to, snugfit_blend_reals(x, weights), lanes));
    } else {
      SNUGFIT_EACH_CHANNEL(
          cell, channels, size, snugfit_s32v, snugfit_load_lanes(type, at, lanes),
          snugfit_store_lanes(type, to, snugfit_blend_integers(type, x, down, across), lanes));
    }
  }
}

SNUGFIT_OUTLINED void snugfit_interpolate_real_row(const snugfit_interpolate_real_params *p,
                                                   const snugfit_cell_column *columns,
                                                   const uint8_t *above, int32_t below, uint8_t *to,
                                                   float down) {
  const int32_t size = p->element_size;
  if (size == 1) snugfit_interpolate_as(SNUGFIT_OF_UINT8, p, columns, above, below, to, down);
  if (size == 2) snugfit_interpolate_as(SNUGFIT_OF_INT16, p, columns, above, below, to, down);
  if (size == 4) snugfit_interpolate_as(SNUGFIT_OF_FLOAT32, p, columns, above, below, to, down);
}

SNUGFIT_KERNEL void snugfit_interpolate_real(const snugfit_interpolate_real_params *p,
                                             int32_t first, int32_t end, const void *input,
                                             const void *columns, void *output) {
  const float centre = p->centre;
  for (int32_t y = first; y < end; ++y) {
    const int32_t top = y / p->vertical.count * (p->vertical.last + 1), row = y % p->vertical.count;
    const snugfit_neighbours rows = snugfit_find_neighbours(&p->vertical, row);
    const float down =
        snugfit_rounded_product((float)row + centre, p->scale) - centre - (float)rows.lower;
    const uint8_t *above = snugfit_read_row(input, p->input, top + rows.lower);
    const uint8_t *below = snugfit_read_row(input, p->input, top + rows.upper);
    uint8_t *to = snugfit_write_row(output, p->output, y);
    snugfit_interpolate_real_row(p, columns, above, (int32_t)(below - above), to, down);
  }
}
