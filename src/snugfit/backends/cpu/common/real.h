/* What float32 kernels share. */
#ifndef SNUGFIT_REAL_H
#define SNUGFIT_REAL_H

static inline float snugfit_limit_real(float x, float low, float high) {
  return x < low ? low : x > high ? high : x;
}

#endif
