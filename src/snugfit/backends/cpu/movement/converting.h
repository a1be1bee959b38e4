/* Transposes between float32 and bytes, whose blocks are single elements. */
#ifndef SNUGFIT_CONVERTING_H
#define SNUGFIT_CONVERTING_H

#include "common/lanes.h"
#include "movement/placement.h"

/* The statements for each line of the rows, from `from` to `to`. */
#define SNUGFIT_EACH_MOVED_LINE(...)                                           \
  for (int32_t y = first; y < end; ++y) {                                      \
    const uint8_t *source = snugfit_source_row(&p->place, input, p->input, y); \
    uint8_t *target = snugfit_write_row(output, p->output, y);                 \
    for (int32_t number = 0; number < p->nest.lines; ++number) {               \
      const snugfit_line line = snugfit_find_line(&p->nest, number);           \
      const uint8_t *from = source + line.offsets[0];                          \
      uint8_t *to = target + line.offsets[1];                                  \
      __VA_ARGS__;                                                             \
    }                                                                          \
  }

/* Along an axis whose steps are in bytes. The expression `load` reads the lanes that are `sources`
 * elements past `at`. The statement `store` writes their `x` at `targets` past `place`. */
#define SNUGFIT_CONVERT_LINE(axis, from_size, to_size, Vector, load, store)                       \
  do {                                                                                            \
    const int32_t from_step = (axis).steps[0], to_step = (axis).steps[1];                         \
    const int ways = SNUGFIT_S32_LANES > 1 ? 1 : 4;                                               \
    snugfit_s32v numbers = snugfit_lane_numbers();                                                \
    for (uint32_t turns = (uint32_t)(axis).count / (uint32_t)(ways * SNUGFIT_S32_LANES);          \
         turns > 0; --turns) {                                                                    \
      SNUGFIT_CONVERT_TURN(ways, from_size, to_size, Vector, load, store)                         \
    }                                                                                             \
    for (int32_t rest = (axis).count & (ways * SNUGFIT_S32_LANES - 1); rest > 0;                  \
         rest -= SNUGFIT_S32_LANES) {                                                             \
      /* Lanes that are left over repeat the last element. */                                     \
      if (SNUGFIT_S32_LANES > 1) numbers = snugfit_min_s32(numbers, snugfit_splat_s32(rest - 1)); \
      SNUGFIT_CONVERT_TURN(1, from_size, to_size, Vector, load, store)                            \
    }                                                                                             \
  } while (0)

#define SNUGFIT_CONVERT_TURN(ways, from_size, to_size, Vector, load, store)                        \
  const snugfit_s32v sources = snugfit_mul_n_s32(numbers, from_step / (from_size));                \
  const snugfit_s32v targets = snugfit_mul_n_s32(numbers, to_step / (to_size));                    \
  Vector loaded[4];                                                                                \
  SNUGFIT_REPEAT(ways, const uint8_t *const at = from + k * from_step; loaded[k] = load)           \
  if ((ways) > 1) SNUGFIT_BARRIER();                                                               \
  SNUGFIT_REPEAT(ways, const Vector x = loaded[k]; uint8_t *const place = to + k * to_step; store) \
  from = snugfit_step(from, (ways) * SNUGFIT_S32_LANES * from_step);                               \
  to = snugfit_step(to, (ways) * SNUGFIT_S32_LANES * to_step);

#endif
