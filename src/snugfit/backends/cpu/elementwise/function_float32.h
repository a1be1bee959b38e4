/* A float32 function of each element. The output may be the input.
 *
 * Each function is a kernel of its own, so that a model links no more of libm than it calls.
 */
#ifndef SNUGFIT_FUNCTION_FLOAT32_H
#define SNUGFIT_FUNCTION_FLOAT32_H

#include <math.h>

#include "common/kernel.h"
#include "common/real.h"

/* Defines the kernel `name` by a formula in x and p->alpha. */
#define SNUGFIT_FUNCTION_KERNEL(name, formula)                                                    \
  typedef struct {                                                                                \
    snugfit_rows input, output;                                                                   \
    float alpha, low, high;                                                                       \
  } name##_params;                                                                                \
                                                                                                  \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           void *output) {                                                        \
    const int32_t count = p->output.bytes / (int32_t)sizeof(float);                               \
    const float low = p->low, high = p->high;                                                     \
    for (int32_t y = first; y < end; ++y) {                                                       \
      const float *from = snugfit_read_row(input, p->input, y);                                   \
      float *to = snugfit_write_row(output, p->output, y);                                        \
      for (int32_t i = 0; i < count; ++i) {                                                       \
        const float x = from[i];                                                                  \
        to[i] = snugfit_limit_real(formula, low, high);                                           \
      }                                                                                           \
    }                                                                                             \
  }

#endif
