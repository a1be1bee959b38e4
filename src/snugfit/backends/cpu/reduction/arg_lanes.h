/* The index of the first maximum or minimum, with a line in each lane. Floats are compared by their
 * bits, so that subnormal ones count in every instruction set.
 */
#ifndef SNUGFIT_ARG_LANES_H
#define SNUGFIT_ARG_LANES_H

#include "common/lines.h"

/* A row has `groups` of `lines` each, which start `spacing` elements apart. */
typedef struct {
  snugfit_rows input, output;
  int32_t groups, lines, spacing;
  int32_t length, step; /* of a line: up to 2^15 elements, and so many apart */
  int32_t minimum;
  int32_t searches; /* for each line's largest integer, and then for its place */
  int32_t words;    /* in an index */
} snugfit_arg_lanes_params;

/* A key has the value in its high bits, and in its low ones how many elements follow. */
SNUGFIT_INLINED snugfit_s32v snugfit_arg_of_integers(snugfit_element type,
                                                     const snugfit_arg_lanes_params *p,
                                                     const uint8_t *from, snugfit_s32v starts) {
  const snugfit_s32v weight = snugfit_splat_s32(p->minimum ? -(1 << 15) : 1 << 15);
  const int32_t step = p->step * snugfit_size_of(type), last = p->length - 1;
  snugfit_s32v best = snugfit_splat_s32(INT32_MIN);
  for (int32_t following = last; following >= 0; --following, from = snugfit_step(from, step)) {
    const snugfit_s32v x = snugfit_gather_lanes(type, from, starts);
    best = snugfit_max_s32(best, snugfit_affine_s32(x, weight, following));
  }
  return snugfit_sub_s32(snugfit_splat_s32(last), snugfit_and_s32(best, snugfit_splat_s32(0x7fff)));
}

/* Larger for a better float, and `of_nan` for NaN. */
SNUGFIT_INLINED snugfit_s32v snugfit_rank_of_reals(const uint8_t *from, snugfit_s32v starts,
                                                   snugfit_s32v flip, int32_t of_nan) {
  const snugfit_s32v bits = snugfit_gather_s32((const int32_t *)from, starts);
  const snugfit_s32v magnitude = snugfit_and_s32(bits, snugfit_splat_s32(INT32_MAX));
  const snugfit_s32v sign = snugfit_xor_s32(snugfit_signs_s32(bits), flip);
  return snugfit_if_negative_s32(snugfit_sub_n_s32(magnitude, 0x7f800001),
                                 snugfit_sub_s32(snugfit_xor_s32(magnitude, sign), sign),
                                 snugfit_splat_s32(of_nan));
}

/* NaN neither beats another value nor is beaten. */
SNUGFIT_INLINED snugfit_s32v snugfit_arg_of_reals(const snugfit_arg_lanes_params *p,
                                                  const uint8_t *from, snugfit_s32v starts) {
  const snugfit_s32v flip = snugfit_splat_s32(-p->minimum);
  const int32_t step = 4 * p->step, length = p->length;
  snugfit_s32v best = snugfit_rank_of_reals(from, starts, flip, INT32_MAX);
  snugfit_s32v index = snugfit_splat_s32(0);
  for (int32_t i = 1; i < length; ++i) {
    from = snugfit_step(from, step);
    const snugfit_s32v rank = snugfit_rank_of_reals(from, starts, flip, INT32_MIN);
    index = snugfit_select_s32(snugfit_less_s32(best, rank), snugfit_splat_s32(i), index);
    best = snugfit_max_s32(best, rank);
  }
  return index;
}

/* For adjacent elements, whose maximum takes several to an instruction. */
SNUGFIT_INLINED void snugfit_search_lines(snugfit_element type, const snugfit_arg_lanes_params *p,
                                          const uint8_t *from, int32_t *to) {
  const int32_t size = snugfit_size_of(type), length = p->length;
  SNUGFIT_FOR_EACH(
      line, from, length * size, p->lines,
      const int32_t largest = snugfit_fold_line(type, 0, snugfit_get(type, line), line, length);
      const uint8_t *at = line; while (snugfit_get(type, at) != largest) at += size;
      *to++ = (int32_t)(at - line) / size; if (p->words == 2) *to++ = 0);
}

SNUGFIT_INLINED void snugfit_arg_of_row(snugfit_element type, const snugfit_arg_lanes_params *p,
                                        const uint8_t *from, int32_t *to) {
  const int32_t size = snugfit_size_of(type);
  if (type != SNUGFIT_OF_FLOAT32 && p->searches) {
    snugfit_search_lines(type, p, from, to);
    return;
  }
  for (int32_t group = 0; group < p->groups; ++group, from += p->lines * p->length * size) {
    for (int32_t line = 0; line < p->lines; line += SNUGFIT_S32_LANES) {
      /* Lanes that are left over repeat the last line. */
      const int32_t count =
          SNUGFIT_S32_LANES > 1 ? snugfit_smaller(p->lines - line, SNUGFIT_S32_LANES) : 1;
      const snugfit_s32v starts = snugfit_mul_n_s32(
          snugfit_min_s32(snugfit_lane_numbers(), snugfit_splat_s32(count - 1)), p->spacing);
      const uint8_t *const first = from + line * p->spacing * size;
      const snugfit_s32v indices = type == SNUGFIT_OF_FLOAT32
                                       ? snugfit_arg_of_reals(p, first, starts)
                                       : snugfit_arg_of_integers(type, p, first, starts);
      if (p->words == 1) {
        snugfit_store_lanes(SNUGFIT_OF_INT32, to, indices, SNUGFIT_FIRST_LANES(count));
      } else {
        int32_t narrow[SNUGFIT_S32_LANES];
        snugfit_store_s32(narrow, indices);
        for (int32_t i = 0; i < count; ++i) ((int64_t *)to)[i] = narrow[i];
      }
      to += count * p->words;
    }
  }
}

#define SNUGFIT_ARG_KERNEL(name, type)                                                            \
  typedef snugfit_arg_lanes_params name##_params;                                                 \
                                                                                                  \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           void *output) {                                                        \
    for (int32_t y = first; y < end; ++y) {                                                       \
      snugfit_arg_of_row(type, p, snugfit_read_row(input, p->input, y),                           \
                         snugfit_write_row(output, p->output, y));                                \
    }                                                                                             \
  }

#endif
