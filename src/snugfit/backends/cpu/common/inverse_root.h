/* A fixed-point 1 / sqrt(x), with TFLite Micro's roundings. */
#ifndef SNUGFIT_INVERSE_ROOT_H
#define SNUGFIT_INVERSE_ROOT_H

#include "common/integers.h"

/* For x >= 0, where zero counts as one. The factor's shift is from -12 to 0. */
static inline snugfit_scale snugfit_inverse_root(int32_t x) {
  snugfit_scale root = {INT32_MAX, 0};
  if (x <= 1) return root;
  root.shift = -11;
  for (; x >= 1 << 29; x /= 4) --root.shift;
  for (; x < 1 << 27; x *= 4) ++root.shift;

  /* Five steps of Newton's method from one, with 28 fractional bits. */
  const int32_t half = snugfit_shift_round(x / 2, 1);
  int32_t guess = 1 << 28;
  for (int step = 0; step < 5; ++step) {
    const int32_t small_cube = snugfit_multiply_high(snugfit_multiply_high(guess, guess), guess);
    const int32_t cube = small_cube < 1 << 25 ? 64 * small_cube : INT32_MAX;
    guess = 8 * (snugfit_multiply_high(guess, 3 << 27) - snugfit_multiply_high(half, cube));
  }
  root.multiplier = snugfit_multiply_high(guess, 1518500250); /* the root of 1/2 */
  for (; root.shift > 0; --root.shift) root.multiplier *= 2;
  return root;
}

#endif
