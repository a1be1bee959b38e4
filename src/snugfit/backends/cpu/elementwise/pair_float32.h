/* Arithmetic between two inputs of float32. The output may be either of them. */
#ifndef SNUGFIT_PAIR_FLOAT32_H
#define SNUGFIT_PAIR_FLOAT32_H

#include "elementwise/limits.h"
#include "elementwise/spread.h"

/* clang-format off */
/* `propagates_nan` is from the left, in a maximum or minimum. From the right NaN always does. */
#define SNUGFIT_REAL_PAIR_KERNEL(name, ...)                                                        \
  SNUGFIT_PAIR_KERNEL(name, float, snugfit_real_limits limits; int32_t propagates_nan,             \
    SNUGFIT_LIMITED(__VA_ARGS__))

#define SNUGFIT_REAL_FORMULA(name, formula)                                                        \
  SNUGFIT_REAL_PAIR_KERNEL(name, SNUGFIT_RUN(float, float, 4, formula))

#define SNUGFIT_REAL_EXTREME(name, formula)                                                        \
  SNUGFIT_REAL_PAIR_KERNEL(name,                                                                   \
    if (p->propagates_nan) {                                                                       \
      SNUGFIT_RUN(float, float, 1, snugfit_nan_or_f32(x, formula));                                \
    } else {                                                                                       \
      SNUGFIT_RUN(float, float, 2, formula);                                                       \
    })
/* clang-format on */

#endif
