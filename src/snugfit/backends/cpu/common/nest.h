/* A loop nest that walks two operands at once. A kernel runs along the innermost axis itself, a
 * line at a time, and asks where each line starts.
 */
#ifndef SNUGFIT_NEST_H
#define SNUGFIT_NEST_H

#include "common/kernel.h"

#define SNUGFIT_MAX_AXES 8

typedef struct {
  int32_t count;
  int32_t steps[2];
} snugfit_axis;

typedef struct {
  int32_t lines;                       /* the product of all counts but the first */
  snugfit_axis axes[SNUGFIT_MAX_AXES]; /* innermost first */
} snugfit_nest;

typedef struct {
  int32_t offsets[2];
} snugfit_line;

static inline snugfit_line snugfit_find_line(const snugfit_nest *nest, int32_t number) {
  snugfit_line line = {{0, 0}};
  for (const snugfit_axis *axis = nest->axes + 1; number > 0; ++axis) {
    const int32_t index = number % axis->count;
    line.offsets[0] += index * axis->steps[0];
    line.offsets[1] += index * axis->steps[1];
    number /= axis->count;
  }
  return line;
}

#endif
