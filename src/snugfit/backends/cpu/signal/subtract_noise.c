/* Spectral subtraction. Whatever outgrows 32 bits wraps. */
#include "signal/word_at.h"

typedef struct {
  int32_t count;
  uint32_t fresh[2], old[2]; /* their shares in the noise, for even and odd channels */
  uint32_t floor;
  int32_t share_bits, noise_bits, clamps;
} snugfit_subtract_noise_params;

SNUGFIT_KERNEL void snugfit_subtract_noise(const snugfit_subtract_noise_params *p, int32_t first,
                                           int32_t end, const void *input, void *state,
                                           void *output, void *noise_output) {
  const uint32_t *from = input, *const last = from + p->count;
  uint32_t *kept = state, *to = output, *noise_to = noise_output;
  const int32_t share_bits = p->share_bits, noise_bits = p->noise_bits;
  (void)first, (void)end;
  for (int odd = 0; from != last; odd ^= 1) {
    const uint32_t x = *from++, fine = x << noise_bits;
    const uint64_t mixed = (uint64_t)fine * p->fresh[odd] + (uint64_t)*kept * p->old[odd];
    uint32_t noise = snugfit_word_at(mixed, share_bits), left = (fine - noise) >> noise_bits;
    if (noise > fine) {
      left = 0;
      if (p->clamps) noise = fine;
    }
    *kept++ = *noise_to++ = noise;
    const uint32_t least = snugfit_word_at((uint64_t)x * p->floor, share_bits);
    *to++ = left > least ? left : least;
  }
}
