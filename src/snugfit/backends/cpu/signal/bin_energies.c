/* The squared magnitudes of some bins, and zeros for the others. The output may be the input. */
#include "common/runs.h"

typedef struct {
  int32_t bins, start, end;
} snugfit_bin_energies_params;

SNUGFIT_INLINED uint32_t snugfit_bin_energy(const int16_t *bin) {
#ifdef SNUGFIT_DSP
  uint32_t parts = snugfit_load_word(bin);
  __asm__("smuad %0, %0, %0" : "+r"(parts));
  return parts;
#else
  return (uint32_t)(bin[0] * bin[0]) + (uint32_t)(bin[1] * bin[1]);
#endif
}

SNUGFIT_KERNEL void snugfit_bin_energies(const snugfit_bin_energies_params *p, int32_t first,
                                         int32_t end, const void *input, void *output) {
  const int32_t count = p->end - p->start;
  const int16_t *from = (const int16_t *)input + 2 * p->start;
  uint32_t *to = output, energies[4];
  (void)first, (void)end;
  for (int32_t i = p->start; i > 0; --i) *to++ = 0;
  for (int32_t turns = count >> 2; turns > 0; --turns, from += 8, to += 4) {
    SNUGFIT_REPEAT(4, energies[k] = snugfit_bin_energy(from + 2 * k))
    SNUGFIT_REPEAT(4, to[k] = energies[k])
  }
  for (int32_t i = count & 3; i > 0; --i, from += 2) *to++ = snugfit_bin_energy(from);
  for (int32_t i = p->bins - p->end; i > 0; --i) *to++ = 0;
}
