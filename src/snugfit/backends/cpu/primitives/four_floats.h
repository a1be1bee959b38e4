/* The sums of four float channels: one Helium vector, or plain C.
 *
 * Products are rounded before they are added, so both give the same bits, except that Helium takes
 * subnormal numbers for zero.
 */
#ifndef SNUGFIT_FOUR_FLOATS_H
#define SNUGFIT_FOUR_FLOATS_H

#include "common/inlining.h"
#include "common/kernel.h"

#if defined(__ARM_FEATURE_MVE) && (__ARM_FEATURE_MVE & 2)

#include <arm_mve.h>

typedef float32x4_t snugfit_four_floats;

SNUGFIT_INLINED snugfit_four_floats snugfit_four_zeros(void) { return vdupq_n_f32(0); }

SNUGFIT_INLINED snugfit_four_floats snugfit_add_shared(snugfit_four_floats sums, float value,
                                                       const float *weights) {
  return vaddq_f32(sums, vmulq_n_f32(vldrwq_f32(weights), value));
}

SNUGFIT_INLINED snugfit_four_floats snugfit_add_own(snugfit_four_floats sums, const float *values,
                                                    const float *weights) {
  return vaddq_f32(sums, vmulq_f32(vldrwq_f32(values), vldrwq_f32(weights)));
}

SNUGFIT_INLINED void snugfit_store_four_floats(float to[4], snugfit_four_floats sums) {
  vstrwq_f32(to, sums);
}

#else

typedef struct {
  float a, b, c, d;
} snugfit_four_floats;

SNUGFIT_INLINED snugfit_four_floats snugfit_four_zeros(void) {
  const snugfit_four_floats zeros = {0, 0, 0, 0};
  return zeros;
}

/* One input for all four channels. */
SNUGFIT_INLINED snugfit_four_floats snugfit_add_shared(snugfit_four_floats sums, float value,
                                                       const float *weights) {
  sums.a += value * weights[0];
  sums.b += value * weights[1];
  sums.c += value * weights[2];
  sums.d += value * weights[3];
  return sums;
}

/* An input for each channel. */
SNUGFIT_INLINED snugfit_four_floats snugfit_add_own(snugfit_four_floats sums, const float *values,
                                                    const float *weights) {
  sums.a += values[0] * weights[0];
  sums.b += values[1] * weights[1];
  sums.c += values[2] * weights[2];
  sums.d += values[3] * weights[3];
  return sums;
}

SNUGFIT_INLINED void snugfit_store_four_floats(float to[4], snugfit_four_floats sums) {
  to[0] = sums.a;
  to[1] = sums.b;
  to[2] = sums.c;
  to[3] = sums.d;
}

#endif

#endif
