/* Quotients, remainders and powers of plain integers, with broadcasting. Results wrap. Returns 1
 * for a division by zero, as in a negative power of zero. The output may be either input.
 */
#ifndef SNUGFIT_DIVIDE_PLAIN_H
#define SNUGFIT_DIVIDE_PLAIN_H

#include "elementwise/broadcast.h"
#include "elementwise/plain_loops.h"

typedef struct {
  snugfit_rows left, right, output;
  snugfit_nest nest;
  int32_t arithmetic; /* a snugfit_arithmetic */
  snugfit_plain_limits limits;
} snugfit_plain_division;

/* Defines the kernel `name` for elements of type T. It computes in U, which is unsigned and no
 * narrower than T or int, so that nothing overflows. */
#define SNUGFIT_PLAIN_DIVISION_KERNEL(name, T, U)                                              \
  typedef snugfit_plain_division name##_params;                                                \
                                                                                               \
  SNUGFIT_INLINED int name##_power(T x, T y, T *to) {                                          \
    U power = 1, square = (U)x, bits = (U)y;                                                   \
    if (SNUGFIT_IS_NEGATIVE(y)) {                                                              \
      if (x == 0) return 1;                                                                    \
      /* The reciprocal of any base but 1 and -1 rounds to zero. */                            \
      power = square == 1 || square + 1 == 0, bits &= 1;                                       \
    }                                                                                          \
    for (; bits != 0; bits >>= 1, square *= square) {                                          \
      if (bits & 1) power *= square;                                                           \
    }                                                                                          \
    *to = (T)power;                                                                            \
    return 0;                                                                                  \
  }                                                                                            \
                                                                                               \
  SNUGFIT_INLINED int name##_quotient(int32_t arithmetic, T x, T y, T *to) {                   \
    /* One comparison finds both 0 and -1, by which the lowest number's quotient overflows. */ \
    const U is_signed = (T) - 1 < 1;                                                           \
    if (SNUGFIT_RARELY((U)y + is_signed <= is_signed)) {                                       \
      *to = (T)(arithmetic == SNUGFIT_FLOOR_MODULO ? 0 : 0 - (U)x);                            \
      return y == 0;                                                                           \
    }                                                                                          \
    U quotient = (U)(x / y);                                                                   \
    if (arithmetic != SNUGFIT_DIVIDE && SNUGFIT_IS_NEGATIVE((T)(x ^ y))) {                     \
      quotient -= quotient * (U)y != (U)x;                                                     \
    }                                                                                          \
    *to = (T)(arithmetic == SNUGFIT_FLOOR_MODULO ? (U)x - quotient * (U)y : quotient);         \
    return 0;                                                                                  \
  }                                                                                            \
                                                                                               \
  static inline int name##_line(const name##_params *p, const T *a, const T *b, void *to) {    \
    const int32_t count = p->nest.axes[0].count;                                               \
    const int32_t a_step = p->nest.axes[0].steps[0], b_step = p->nest.axes[0].steps[1];        \
    switch (p->arithmetic) {                                                                   \
      case SNUGFIT_DIVIDE:                                                                     \
        SNUGFIT_FALLIBLE_LOOP(T, name##_quotient(SNUGFIT_DIVIDE, *a, *b, next));               \
        break;                                                                                 \
      case SNUGFIT_FLOOR_DIVIDE:                                                               \
        SNUGFIT_FALLIBLE_LOOP(T, name##_quotient(SNUGFIT_FLOOR_DIVIDE, *a, *b, next));         \
        break;                                                                                 \
      case SNUGFIT_FLOOR_MODULO:                                                               \
        SNUGFIT_FALLIBLE_LOOP(T, name##_quotient(SNUGFIT_FLOOR_MODULO, *a, *b, next));         \
        break;                                                                                 \
      default:                                                                                 \
        SNUGFIT_FALLIBLE_LOOP(T, name##_power(*a, *b, next));                                  \
    }                                                                                          \
    SNUGFIT_LIMIT_PLAIN(T)                                                                     \
    return 0;                                                                                  \
  }                                                                                            \
                                                                                               \
  SNUGFIT_DIVIDING_KERNEL(name)

/* `fails` stores one result at `next`, or is true. */
#define SNUGFIT_FALLIBLE_LOOP(T, fails)                                                            \
  for (T *next = to, *const stop = next + count; next != stop; ++next, a += a_step, b += b_step) { \
    if (fails) return 1;                                                                           \
  }

#endif
