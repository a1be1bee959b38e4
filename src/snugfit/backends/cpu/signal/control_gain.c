/* Per-channel amplitude normalization. The output may be either input. */
#include "primitives/primitives.h"
#include "signal/word_at.h"

typedef struct {
  int32_t count, shift;
} snugfit_control_gain_params;

/* The curve starts with the gains for 0 and 1. Each later octave has four entries, of which three
 * are a parabola in the ten bits after the leading one. No int16 can make that overflow. */
SNUGFIT_INLINED int16_t snugfit_gain_at(const int16_t *curve, uint32_t noise) {
  if (noise < 2) return curve[noise];
  const int32_t zeros = snugfit_leading_zeros(noise), t = (int32_t)(noise << zeros << 1 >> 22);
  const int16_t *const terms = curve + 2 + 4 * (30 - zeros);
  const int32_t slope = 32 * terms[1] + (terms[2] * t >> 5);
  return (int16_t)(terms[0] + ((slope * t + (1 << 14)) >> 15));
}

SNUGFIT_KERNEL void snugfit_control_gain(const snugfit_control_gain_params *p, int32_t first,
                                         int32_t end, const void *input, const void *noise_input,
                                         const void *curve, void *output) {
  const uint32_t *const channels = input, *const noises = noise_input;
  const int32_t count = p->count, shift = p->shift;
  (void)first, (void)end;
  for (int32_t i = 0; i < count; ++i) {
    const uint32_t gain = (uint32_t)snugfit_gain_at(curve, noises[i]);
    const uint32_t x = snugfit_word_at((uint64_t)channels[i] * gain, shift);
    /* x^2 / 4 below 2 and x - 1 from there on, from 12 fraction bits to 6. */
    ((uint32_t *)output)[i] = x < 2 * 4096 ? x * x >> 20 : (x >> 6) - 64;
  }
}
