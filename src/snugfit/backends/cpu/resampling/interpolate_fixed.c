/* Bilinear resizing of int8 or int16, with positions in 1/1024 of a pixel. */
#include "resampling/cells.h"

typedef struct {
  snugfit_rows input, output; /* the images of a batch count as one tall image */
  snugfit_sampling vertical;
  int32_t width, channels; /* of the output */
  int32_t element_size;
} snugfit_interpolate_fixed_params;

/* The weights add up to 2^20. Halves go upward, once a negative sum has lost one. */
SNUGFIT_INLINED snugfit_s32v snugfit_blend_bytes(const snugfit_s32v *x, const int32_t *weights) {
  snugfit_s32v sum = snugfit_mul_n_s32(x[0], weights[0]);
  SNUGFIT_REPEAT(3, sum = snugfit_add_scaled_s32(sum, x[k + 1], weights[k + 1]))
  return snugfit_top_product_s32(snugfit_add_s32(sum, snugfit_signs_s32(sum)),
                                 snugfit_splat_s32(1 << 12));
}

/* The same sum has 36 bits here, so it is 1024 * high + low. */
SNUGFIT_INLINED snugfit_s32v snugfit_blend_halves(const snugfit_s32v *x, int32_t down,
                                                  int32_t across) {
  const snugfit_s32v above =
      snugfit_add_scaled_s32(snugfit_mul_n_s32(x[0], 1024 - across), x[1], across);
  const snugfit_s32v below =
      snugfit_add_scaled_s32(snugfit_mul_n_s32(x[2], 1024 - across), x[3], across);
  const snugfit_s32v rise = snugfit_sub_s32(below, above);
  const snugfit_s32v high = snugfit_add_scaled_s32(above, snugfit_shift_right_s32(rise, 10), down);
  const snugfit_s32v low = snugfit_mul_n_s32(snugfit_and_s32(rise, snugfit_splat_s32(1023)), down);
  const snugfit_s32v sign =
      snugfit_signs_s32(snugfit_add_s32(high, snugfit_shift_right_s32(low, 10)));
  const snugfit_s32v sum =
      snugfit_add_s32(high, snugfit_shift_right_s32(snugfit_add_s32(low, sign), 10));
  return snugfit_shift_right_s32(snugfit_add_n_s32(sum, 512), 10);
}

SNUGFIT_OUTLINED void snugfit_interpolate_fixed_row(const snugfit_interpolate_fixed_params *p,
                                                    const snugfit_cell_column *columns,
                                                    const uint8_t *above, int32_t below,
                                                    uint8_t *to, int32_t down) {
  const int32_t channels = p->channels, up = 1024 - down;
  const snugfit_cell_column *const end = columns + p->width;
  if (p->element_size == 1) {
    for (; columns != end; ++columns) {
      const snugfit_cell cell = snugfit_cell_at(columns, above, below, channels);
      const int32_t across = columns->across.steps, back = 1024 - across;
      const int32_t weights[4] = {up * back, up * across, down * back, down * across};
      SNUGFIT_EACH_CHANNEL(
          cell, channels, 1, snugfit_s32v, snugfit_load_lanes(SNUGFIT_OF_INT8, at, lanes),
          snugfit_store_lanes(SNUGFIT_OF_INT8, to, snugfit_blend_bytes(x, weights), lanes));
    }
  } else {
    for (; columns != end; ++columns) {
      const snugfit_cell cell = snugfit_cell_at(columns, above, below, 2 * channels);
      const int32_t across = columns->across.steps;
      SNUGFIT_EACH_CHANNEL(
          cell, channels, 2, snugfit_s32v, snugfit_load_lanes(SNUGFIT_OF_INT16, at, lanes),
          snugfit_store_lanes(SNUGFIT_OF_INT16, to, snugfit_blend_halves(x, down, across), lanes));
    }
  }
}

SNUGFIT_KERNEL void snugfit_interpolate_fixed(const snugfit_interpolate_fixed_params *p,
                                              int32_t first, int32_t end, const void *input,
                                              const void *columns, void *output) {
  for (int32_t y = first; y < end; ++y) {
    const int32_t top = y / p->vertical.count * (p->vertical.last + 1);
    const snugfit_neighbours rows = snugfit_find_neighbours(&p->vertical, y % p->vertical.count);
    const uint8_t *above = snugfit_read_row(input, p->input, top + rows.lower);
    const uint8_t *below = snugfit_read_row(input, p->input, top + rows.upper);
    uint8_t *to = snugfit_write_row(output, p->output, y);
    snugfit_interpolate_fixed_row(p, columns, above, (int32_t)(below - above), to,
                                  rows.remainder * 1024 / p->vertical.divisor);
  }
}
