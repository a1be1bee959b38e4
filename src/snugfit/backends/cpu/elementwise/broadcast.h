/* The loops of a kernel that combines two inputs, broadcast to the output's shape.
 *
 * Its table has the rows `left`, `right` and `output`, and a `nest` over an output row with steps
 * in the left and the right: in elements along a line, in bytes along the other axes.
 */
#ifndef SNUGFIT_BROADCAST_H
#define SNUGFIT_BROADCAST_H

#include "common/nest.h"

/* Runs `statement` for each line, which it finds at `a`, `b` and `to`. */
#define SNUGFIT_EACH_LINE(statement)                                                   \
  const int32_t line_bytes = p->output.bytes / p->nest.lines;                          \
  for (int32_t y = first; y < end; ++y) {                                              \
    const uint8_t *left_row = snugfit_read_row(left, p->left, y);                      \
    const uint8_t *right_row = snugfit_read_row(right, p->right, y);                   \
    uint8_t *result = snugfit_write_row(output, p->output, y);                         \
    for (int32_t number = 0; number < p->nest.lines; ++number, result += line_bytes) { \
      const snugfit_line line = snugfit_find_line(&p->nest, number);                   \
      const void *a = left_row + line.offsets[0], *b = right_row + line.offsets[1];    \
      void *to = result;                                                               \
      statement;                                                                       \
    }                                                                                  \
  }

/* Defines the kernel `name`, given name_line(p, left, right, output) that computes one line. */
#define SNUGFIT_BROADCASTING_KERNEL(name)                                                        \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *left, \
                           const void *right, void *output) {                                    \
    SNUGFIT_EACH_LINE(name##_line(p, a, b, to))                                                  \
  }

/* The same for a kernel that returns 1 as soon as a line does, for a divisor of zero. */
#define SNUGFIT_DIVIDING_KERNEL(name)                                              \
  SNUGFIT_KERNEL int32_t name(const name##_params *p, int32_t first, int32_t end,  \
                              const void *left, const void *right, void *output) { \
    SNUGFIT_EACH_LINE(if (name##_line(p, a, b, to)) return 1)                      \
    return 0;                                                                      \
  }

typedef enum {
  SNUGFIT_ADD,
  SNUGFIT_SUBTRACT,
  SNUGFIT_MULTIPLY,
  SNUGFIT_DIVIDE,
  SNUGFIT_FLOOR_DIVIDE,
  SNUGFIT_FLOOR_MODULO,
  SNUGFIT_POWER,
  SNUGFIT_LARGER,
  SNUGFIT_SMALLER,
  SNUGFIT_SQUARED_DIFFERENCE,
  SNUGFIT_PRELU,
  SNUGFIT_COMPARE
} snugfit_arithmetic;

/* A comparison is the set of the outcomes for which it holds. */
typedef enum {
  SNUGFIT_LESS = 1,
  SNUGFIT_EQUAL = 2,
  SNUGFIT_GREATER = 4,
  SNUGFIT_UNORDERED = 8
} snugfit_outcome;

#endif
