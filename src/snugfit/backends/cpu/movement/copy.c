/* A strided copy of blocks of bytes: transposes, slices, and the parts of pads and joins. */
#include "common/nest.h"
#include "primitives/primitives.h"

typedef struct {
  snugfit_rows input, output;
  int32_t first_row, end_row;        /* the rows that have anything to copy */
  int32_t row_stride, row_offset;    /* row y reads input row y * row_stride + row_offset */
  int32_t input_start, output_start; /* bytes into the row */
  int32_t block;                     /* bytes that are contiguous on both sides */
  snugfit_nest nest;                 /* over a row's blocks; steps in the input and the output */
} snugfit_copy_params;

static inline void snugfit_copy_line(uint8_t *to, const uint8_t *from, snugfit_axis axis,
                                     int32_t block) {
  const int32_t from_step = axis.steps[0], to_step = axis.steps[1];
  if (block == 1) {
    for (int32_t i = 0; i < axis.count; ++i) to[i * to_step] = from[i * from_step];
  } else if (block == 4) {
    for (int32_t i = 0; i < axis.count; ++i) {
      snugfit_store_word(to + i * to_step, snugfit_load_word(from + i * from_step));
    }
  } else {
    for (int32_t i = 0; i < axis.count; ++i) {
      snugfit_move(to + i * to_step, from + i * from_step, block);
    }
  }
}

SNUGFIT_KERNEL void snugfit_copy(const snugfit_copy_params *p, int32_t first, int32_t end,
                                 const void *input, void *output) {
  if (first < p->first_row) first = p->first_row;
  if (end > p->end_row) end = p->end_row;
  for (int32_t y = first; y < end; ++y) {
    const int32_t source = snugfit_row(p->input, y * p->row_stride + p->row_offset);
    const uint8_t *from = (const uint8_t *)input + (source + p->input_start);
    uint8_t *to = (uint8_t *)output + snugfit_row(p->output, y) + p->output_start;
    for (int32_t number = 0; number < p->nest.lines; ++number) {
      const snugfit_line line = snugfit_find_line(&p->nest, number);
      snugfit_copy_line(to + line.offsets[1], from + line.offsets[0], p->nest.axes[0], p->block);
    }
  }
}
