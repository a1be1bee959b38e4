/* Weighted sums of energies. Each bin of a band has a weight for the channel that ends there, and
 * one for the channel that begins.
 *
 * Energies are lowered by 2^31 to be signed as the weights are, and each sum starts with what that
 * takes from it. A sum has fewer than 2^16 terms, each within 2^46, so none overflows.
 */
#include "primitives/primitives.h"

typedef struct {
  int32_t channels;
} snugfit_filter_bank_params;

typedef struct {
  uint16_t start, count;
  int32_t total; /* of the weights of the channel that begins here, in both its bands */
} snugfit_filter_band;

SNUGFIT_INLINED int64_t snugfit_weigh_energy(int32_t energy, int32_t weight) {
#ifdef SNUGFIT_THUMB1
  return (int64_t)((energy >> 16) * weight) * 65536 + (uint16_t)energy * weight;
#else
  return (int64_t)energy * weight;
#endif
}

SNUGFIT_KERNEL void snugfit_filter_bank(const snugfit_filter_bank_params *p, int32_t first,
                                        int32_t end, const void *input, const void *bands,
                                        const void *weights, void *output) {
  const snugfit_filter_band *band = bands;
  const int16_t *pair = weights;
  int64_t ending = 0;
  (void)first, (void)end;
  for (int32_t channel = -1; channel < p->channels; ++channel, ++band) {
    const uint32_t *from = (const uint32_t *)input + band->start;
    int64_t beginning = band->total * ((int64_t)1 << 31);
    for (const uint32_t *const last = from + band->count; from != last; pair += 2) {
      int32_t energy = (int32_t)(*from++ ^ 0x80000000u), a = pair[0], b = pair[1];
      /* GCC would otherwise widen the factors once, and then multiply all 64 bits. */
      SNUGFIT_OPAQUE(a);
      SNUGFIT_OPAQUE(b);
      ending += snugfit_weigh_energy(energy, a);
      SNUGFIT_OPAQUE(energy);
      beginning += snugfit_weigh_energy(energy, b);
    }
    if (channel >= 0) ((uint64_t *)output)[channel] = (uint64_t)ending;
    ending = beginning;
  }
}
