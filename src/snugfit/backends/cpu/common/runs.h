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
#define SNUGFIT_STORE_uint8_t(to, a) snugfit_narrow_s32((int8_t *)(to), a)
#define SNUGFIT_STORE_int16_t snugfit_narrow_s16_s32
#define SNUGFIT_STORE_float snugfit_store_f32
#define SNUGFIT_STORE_MASKED_int8_t snugfit_narrow_masked_s32
#define SNUGFIT_STORE_MASKED_uint8_t(to, a, mask) snugfit_narrow_masked_s32((int8_t *)(to), a, mask)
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

/* The optimizer would otherwise keep each pointer twice, and work out its last value afresh. */
#define SNUGFIT_ADVANCE(pointer, elements) \
  pointer += (elements);                   \
  SNUGFIT_OPAQUE(pointer)

/* So many vectors from `start` on. Their loads stand together, which is fastest without vectors. */
#define SNUGFIT_TOGETHER(In, Out, start, vectors, formula)                           \
  {                                                                                  \
    const int lanes = SNUGFIT_S32_LANES;                                             \
    SNUGFIT_VECTOR_##In xs[4], ys[4];                                                \
    SNUGFIT_VECTOR_##Out results[4];                                                 \
    SNUGFIT_REPEAT(vectors, xs[k] = SNUGFIT_LOAD_##In(a + (start + k) * lanes);      \
                   ys[k] = SNUGFIT_LOAD_##In(b + (start + k) * lanes))               \
    if ((vectors) > 1) SNUGFIT_BARRIER();                                            \
    SNUGFIT_REPEAT(vectors, const SNUGFIT_VECTOR_##In x = xs[k], y = ys[k]; (void)y; \
                   results[k] = formula)                                             \
    SNUGFIT_REPEAT(vectors, if ((vectors) > 1) SNUGFIT_BARRIER();                    \
                   SNUGFIT_STORE_##Out(to + (start + k) * lanes, results[k]))        \
  }

/* As many turns of `ways` vectors as there are. Integers go in twos, for want of registers. */
#define SNUGFIT_WHOLE_TURNS(In, Out, ways, formula)                                           \
  for (uint32_t turns = (uint32_t)count / ((ways) * SNUGFIT_S32_LANES); turns > 0; --turns) { \
    const int halves = (ways) == 4 && sizeof(In) < 4 && sizeof(Out) < 4;                      \
    SNUGFIT_TOGETHER(In, Out, 0, halves ? 2 : (ways), formula)                                \
    if (halves) SNUGFIT_TOGETHER(In, Out, 2, 2, formula)                                      \
    SNUGFIT_ADVANCE(a, (ways) * SNUGFIT_S32_LANES);                                           \
    SNUGFIT_ADVANCE(b, (ways) * SNUGFIT_S32_LANES);                                           \
    SNUGFIT_ADVANCE(to, (ways) * SNUGFIT_S32_LANES);                                          \
  }                                                                                           \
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

/* Defines such a kernel, `name`. Its table has the `fields`. */
#define SNUGFIT_UNARY_KERNEL(name, fields, In, Out, ...)                                          \
  typedef struct {                                                                                \
    snugfit_rows input, output;                                                                   \
    fields;                                                                                       \
  } name##_params;                                                                                \
                                                                                                  \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           void *output) {                                                        \
    SNUGFIT_EACH_RUN(In, Out, __VA_ARGS__)                                                        \
  }

#endif
