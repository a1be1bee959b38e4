/* Spectral subtraction. Whatever outgrows 32 bits wraps. */
#include "common/kernel.h"

typedef struct {
  int32_t count;
  uint32_t smoothing[2][2]; /* for even and odd channels: the shares of the new and of the old */
  uint32_t floor;
  int32_t share_bits, noise_bits, clamps;
} snugfit_subtract_noise_params;

SNUGFIT_KERNEL void snugfit_subtract_noise(const snugfit_subtract_noise_params *p, int32_t first,
                                           int32_t end, const void *input, void *state,
                                           void *output, void *noise_output) {
  const uint32_t *const channels = input;
  uint32_t *const kept = state, *const results = output, *const noises = noise_output;
  (void)first, (void)end;
  for (int32_t i = 0; i < p->count; ++i) {
    const uint32_t *const shares = p->smoothing[i & 1];
    const uint32_t x = channels[i], fine = x << p->noise_bits;
    const uint64_t mixed = (uint64_t)fine * shares[0] + (uint64_t)kept[i] * shares[1];
    const uint32_t noise = (uint32_t)(mixed >> p->share_bits), taken = noise < fine ? noise : fine;
    const uint32_t left = (fine - taken) >> p->noise_bits;
    const uint32_t least = (uint32_t)((uint64_t)x * p->floor >> p->share_bits);
    kept[i] = noises[i] = p->clamps ? taken : noise;
    results[i] = left > least ? left : least;
  }
}
