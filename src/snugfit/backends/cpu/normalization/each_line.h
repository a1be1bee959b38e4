/* The frame of a kernel that works on each line along the last axis. */
#ifndef SNUGFIT_EACH_LINE_H
#define SNUGFIT_EACH_LINE_H

#include "common/lines.h"

/* The statements for each line of `p->depth` elements, from the bytes `a` to the bytes `to`. */
#define SNUGFIT_ALONG_LINES(input_size, output_size, ...)                      \
  SNUGFIT_EACH_RUN(                                                            \
      uint8_t, uint8_t, for (; count > 0; count -= p->depth * (output_size)) { \
        __VA_ARGS__;                                                           \
        a = snugfit_step(a, p->depth * (input_size)),                          \
        to = snugfit_step(to, p->depth * (output_size));                       \
      })

/* The same for as many lines at a time as a vector has lanes, which suits short ones. `starts` has
 * the first element of each. Lanes that are left over repeat the last line. */
#define SNUGFIT_ACROSS_LINES(size, ...)                                                           \
  SNUGFIT_EACH_RUN(                                                                               \
      uint8_t, uint8_t, const int32_t depth = p->depth;                                           \
      const int32_t turn = SNUGFIT_S32_LANES * depth * (size); for (; count > 0; count -= turn) { \
        const snugfit_s32v starts = snugfit_line_starts(depth, count / (size));                   \
        __VA_ARGS__;                                                                              \
        a = snugfit_step(a, turn), to = snugfit_step(to, turn);                                   \
      })

SNUGFIT_INLINED snugfit_s32v snugfit_line_starts(int32_t depth, int32_t elements) {
  const snugfit_s32v starts = snugfit_mul_n_s32(snugfit_lane_numbers(), depth);
  return SNUGFIT_S32_LANES == 1 ? starts
                                : snugfit_min_s32(starts, snugfit_splat_s32(elements - depth));
}

/* A kernel whose table has the `fields` beside its depth, and whose body is the statements. */
#define SNUGFIT_TABLED_LINE_KERNEL(name, fields, ...)                                             \
  typedef struct {                                                                                \
    snugfit_rows input, output;                                                                   \
    int32_t depth;                                                                                \
    fields                                                                                        \
  } name##_params;                                                                                \
                                                                                                  \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           const void *table, void *output) {                                     \
    __VA_ARGS__                                                                                   \
  }

#endif
