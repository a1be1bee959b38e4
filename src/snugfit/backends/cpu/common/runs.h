/* Loops along a run: adjacent elements that all take the same formula.
 *
 * The formula is an expression in the vectors `x` and `y`, whose lanes are floats or int32
 * according to the elements' type. The loops use up the variables `a`, `b`, `to` and `count`. Each
 * element is read before its result is written, so `to` may be `a` or `b`.
 */
#ifndef SNUGFIT_RUNS_H
#define SNUGFIT_RUNS_H

#include "primitives/primitives.h"

/* The primitives, by the type of the elements. */
#define SNUGFIT_VECTOR_int8_t snugfit_s32v
#define SNUGFIT_VECTOR_uint8_t snugfit_s32v
#define SNUGFIT_VECTOR_int16_t snugfit_s32v
#define SNUGFIT_VECTOR_float snugfit_f32v
#define SNUGFIT_LOAD_int8_t snugfit_widen_s32
#define SNUGFIT_LOAD_uint8_t snugfit_widen_u8_s32
#define SNUGFIT_LOAD_int16_t snugfit_widen_s16_s32
#define SNUGFIT_LOAD_float snugfit_load_f32
#define SNUGFIT_LOAD_MASKED_int8_t snugfit_widen_masked_s32
#define SNUGFIT_LOAD_MASKED_uint8_t snugfit_widen_masked_u8_s32
#define SNUGFIT_LOAD_MASKED_int16_t snugfit_widen_masked_s16_s32
#define SNUGFIT_LOAD_MASKED_float snugfit_load_masked_f32
#define SNUGFIT_STORE_int8_t snugfit_narrow_s32
#define SNUGFIT_STORE_int16_t snugfit_narrow_s16_s32
#define SNUGFIT_STORE_float snugfit_store_f32
#define SNUGFIT_STORE_MASKED_int8_t snugfit_narrow_masked_s32
#define SNUGFIT_STORE_MASKED_int16_t snugfit_narrow_masked_s16_s32
#define SNUGFIT_STORE_MASKED_float snugfit_store_masked_f32

/* The statements for each k below `times`, which is a constant up to 4. */
#define SNUGFIT_REPEAT(times, ...)    \
  SNUGFIT_ONCE(0, times, __VA_ARGS__) \
  SNUGFIT_ONCE(1, times, __VA_ARGS__) \
  SNUGFIT_ONCE(2, times, __VA_ARGS__) \
  SNUGFIT_ONCE(3, times, __VA_ARGS__)
#define SNUGFIT_ONCE(number, times, ...) \
  if (number < (times)) {                \
    const int k = number;                \
    __VA_ARGS__;                         \
  }

/* As many turns of `ways` vectors as there are. Their loads stand together, as a core without
 * vectors likes them. */
#define SNUGFIT_WHOLE_TURNS(In, Out, ways, formula)                                          \
  for (int32_t turns = (int32_t)((uint32_t)count / ((ways) * SNUGFIT_S32_LANES)); turns > 0; \
       --turns) {                                                                            \
    const int lanes = SNUGFIT_S32_LANES;                                                     \
    SNUGFIT_VECTOR_##In xs[4], ys[4];                                                        \
    SNUGFIT_VECTOR_##Out results[4];                                                         \
    SNUGFIT_REPEAT(ways, xs[k] = SNUGFIT_LOAD_##In(a + k * lanes);                           \
                   ys[k] = SNUGFIT_LOAD_##In(b + k * lanes))                                 \
    if ((ways) > 1) SNUGFIT_BARRIER();                                                       \
    SNUGFIT_REPEAT(ways, const SNUGFIT_VECTOR_##In x = xs[k], y = ys[k]; (void)y;            \
                   results[k] = formula)                                                     \
    if ((ways) > 1) SNUGFIT_BARRIER();                                                       \
    SNUGFIT_REPEAT(ways, SNUGFIT_STORE_##Out(to + k * lanes, results[k]))                    \
    a += (ways) * lanes, b += (ways) * lanes, to += (ways) * lanes;                          \
  }                                                                                          \
  count &= (ways) * SNUGFIT_S32_LANES - 1

/* Whatever is left: with vectors, less than one. */
#define SNUGFIT_REST(In, Out, formula)                                               \
  for (; count > 0; count = SNUGFIT_S32_LANES > 1 ? 0 : count - 1, ++a, ++b, ++to) { \
    const snugfit_mask mask = snugfit_first_lanes(count);                            \
    const SNUGFIT_VECTOR_##In x = SNUGFIT_LOAD_MASKED_##In(a, mask);                 \
    const SNUGFIT_VECTOR_##In y = SNUGFIT_LOAD_MASKED_##In(b, mask);                 \
    (void)y, SNUGFIT_STORE_MASKED_##Out(to, formula, mask);                          \
  }

/* A whole run. Without vectors, a turn takes `ways` elements: 4 for a short formula, or 2 or 1. */
#define SNUGFIT_RUN(In, Out, ways, formula)                                  \
  SNUGFIT_WHOLE_TURNS(In, Out, SNUGFIT_S32_LANES > 1 ? 1 : (ways), formula); \
  SNUGFIT_REST(In, Out, formula)

/* Where row y is. Lowers `*count` to the rows from there on that are adjacent, as all are in a
 * whole tensor. */
SNUGFIT_INLINED int32_t snugfit_find_rows(snugfit_rows rows, int32_t y, int32_t *count) {
  const int32_t slot = SNUGFIT_RARELY(y >= rows.slots) ? y % rows.slots : y;
  *count = snugfit_smaller(*count, rows.slots - slot);
  return slot * rows.bytes;
}

/* The body of a kernel with one input: the statements, for each run of its rows. `b` is `a`. */
#define SNUGFIT_EACH_RUN(In, Out, ...)                                                             \
  for (int32_t rows; first < end; first += rows) {                                                 \
    rows = end - first;                                                                            \
    const In *a = (const void *)((const char *)input + snugfit_find_rows(p->input, first, &rows)); \
    const In *b = a;                                                                               \
    Out *to = (void *)((char *)output + snugfit_find_rows(p->output, first, &rows));               \
    int32_t count = (int32_t)((uint32_t)(rows * p->output.bytes) / sizeof(Out));                   \
    (void)b;                                                                                       \
    __VA_ARGS__;                                                                                   \
  }

#endif
