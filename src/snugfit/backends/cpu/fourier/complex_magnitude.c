/* The magnitude of each complex number. */
#include <math.h>

#include "common/runs.h"

/* For parts whose squares are out of range. Powers of two scale them exactly. */
SNUGFIT_OUTLINED float snugfit_extreme_magnitude(float real, float imaginary, float power) {
  if (isinf(real) || isinf(imaginary)) return INFINITY;
  const float scale = power < 1.0f ? 0x1p100f : 0x1p-70f;
  real *= scale, imaginary *= scale;
  return sqrtf(real * real + imaginary * imaginary) * (power < 1.0f ? 0x1p-100f : 0x1p70f);
}

SNUGFIT_INLINED float snugfit_magnitude(float real, float imaginary) {
  const float power = real * real + imaginary * imaginary;
  uint32_t bits;
  memcpy(&bits, &power, sizeof bits);
  /* Not from 2^-100 up to 2^128. */
  if (SNUGFIT_RARELY(bits - (27u << 23) >= 228u << 23)) {
    return snugfit_extreme_magnitude(real, imaginary, power);
  }
  return sqrtf(power);
}

SNUGFIT_UNARY_KERNEL(snugfit_complex_magnitude, int32_t unused, float, float,
                     for (; count > 0; --count, a += 2) *to++ = snugfit_magnitude(a[0], a[1]))
