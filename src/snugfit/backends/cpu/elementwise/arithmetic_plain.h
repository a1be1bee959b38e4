/* Arithmetic but division, and comparisons, of plain integers, with broadcasting. Results wrap.
 * An output of the inputs' size may be either of them.
 */
#ifndef SNUGFIT_ARITHMETIC_PLAIN_H
#define SNUGFIT_ARITHMETIC_PLAIN_H

#include "elementwise/broadcast.h"
#include "elementwise/plain_loops.h"

typedef struct {
  snugfit_rows left, right, output;
  snugfit_nest nest;
  int32_t arithmetic; /* a snugfit_arithmetic */
  int32_t outcomes;   /* of a comparison */
  snugfit_plain_limits limits;
} snugfit_plain_arithmetic;

/* Defines the kernel `name` for elements of type T. It computes in U, which is unsigned and no
 * narrower than T or int, so that nothing overflows. */
#define SNUGFIT_PLAIN_ARITHMETIC_KERNEL(name, T, U)                                          \
  typedef snugfit_plain_arithmetic name##_params;                                            \
                                                                                             \
  static inline void name##_line(const name##_params *p, const T *a, const T *b, void *to) { \
    const snugfit_axis axis = p->nest.axes[0];                                               \
    const int32_t count = axis.count;                                                        \
    snugfit_ends xs = snugfit_ends_of(a, axis.steps[0] * (int32_t)sizeof(T), count);         \
    snugfit_ends ys = snugfit_ends_of(b, axis.steps[1] * (int32_t)sizeof(T), count);         \
    switch (p->arithmetic) {                                                                 \
      case SNUGFIT_ADD:                                                                      \
        SNUGFIT_PLAIN_LOOP(T, T, (U)x + (U)y);                                               \
        break;                                                                               \
      case SNUGFIT_SUBTRACT:                                                                 \
        SNUGFIT_PLAIN_LOOP(T, T, (U)x - (U)y);                                               \
        break;                                                                               \
      case SNUGFIT_MULTIPLY:                                                                 \
        SNUGFIT_PLAIN_LOOP(T, T, (U)x * (U)y);                                               \
        break;                                                                               \
      case SNUGFIT_LARGER:                                                                   \
        SNUGFIT_PLAIN_LOOP(T, T, x < y ? y : x);                                             \
        break;                                                                               \
      case SNUGFIT_SMALLER:                                                                  \
        SNUGFIT_PLAIN_LOOP(T, T, x < y ? x : y);                                             \
        break;                                                                               \
      case SNUGFIT_SQUARED_DIFFERENCE:                                                       \
        SNUGFIT_PLAIN_LOOP(T, T, ((U)x - (U)y) * ((U)x - (U)y));                             \
        break;                                                                               \
      case SNUGFIT_PRELU:                                                                    \
        SNUGFIT_PLAIN_LOOP(T, T, SNUGFIT_IS_NEGATIVE(x) ? (U)x * (U)y : (U)x);               \
        break;                                                                               \
      default: {                                                                             \
        /* Less, equal and greater are bits 0, 1 and 2. */                                   \
        const int32_t outcomes = p->outcomes;                                                \
        SNUGFIT_PLAIN_LOOP(T, uint8_t, outcomes >> ((x >= y) + (x > y)) & 1);                \
        return;                                                                              \
      }                                                                                      \
    }                                                                                        \
    SNUGFIT_LIMIT_PLAIN(T)                                                                   \
  }                                                                                          \
                                                                                             \
  SNUGFIT_BROADCASTING_KERNEL(name)

#endif
