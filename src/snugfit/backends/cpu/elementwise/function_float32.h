/* A float32 function of each element. The output may be the input.
 *
 * Each function is a kernel of its own, so that a model links no more than it calls.
 */
#ifndef SNUGFIT_FUNCTION_FLOAT32_H
#define SNUGFIT_FUNCTION_FLOAT32_H

#include <math.h>

#include "elementwise/limits.h"

/* Defines the kernel `name` by the statements that compute a run. */
#define SNUGFIT_FUNCTION_KERNEL(name, ...) \
  SNUGFIT_UNARY_KERNEL(name, float alpha; snugfit_real_limits limits, float, float, __VA_ARGS__)

/* By a formula in the vector x and `alpha`. */
#define SNUGFIT_VECTOR_FUNCTION(name, ways, formula)                       \
  SNUGFIT_FUNCTION_KERNEL(name, const float alpha = p->alpha; (void)alpha; \
                          SNUGFIT_LIMITED(SNUGFIT_RUN(float, float, ways, formula)))

/* By a formula in the float x. */
#define SNUGFIT_SCALAR_FUNCTION(name, formula)                               \
  SNUGFIT_FUNCTION_KERNEL(name, SNUGFIT_LIMITED(for (; count > 0; --count) { \
                            const float x = *a++;                            \
                            *to++ = formula;                                 \
                          }))

#endif
