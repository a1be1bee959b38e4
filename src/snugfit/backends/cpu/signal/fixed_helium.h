/* Four butterflies of radix 4 at once, on int16 in Helium's vectors. They give the bits of
 * fixed_stages.h: these products round as ours do, and no divided point makes them saturate.
 */
#ifndef SNUGFIT_FIXED_HELIUM_H
#define SNUGFIT_FIXED_HELIUM_H

#include "primitives/primitives.h"

#ifdef SNUGFIT_HELIUM

SNUGFIT_INLINED int16x8_t snugfit_fixed_quarters(const uint8_t *at) {
  return vqrdmulhq_n_s16(vldrhq_s16((const void *)at), INT16_MAX / 4);
}

SNUGFIT_INLINED int16x8_t snugfit_fixed_twiddled(const uint8_t *at, const uint8_t *twiddles) {
  const uint32x4_t every_third = {0, 12, 24, 36};
  const int16x8_t a = snugfit_fixed_quarters(at);
  const int16x8_t w =
      vreinterpretq_s16_s32(vldrwq_gather_offset_s32((const void *)twiddles, every_third));
  return vqrdmladhxq_s16(vqrdmlsdhq_s16(vuninitializedq_s16(), a, w), a, w);
}

SNUGFIT_INLINED void snugfit_fixed_four_butterflies(int inverse, uint8_t *at, int32_t gap,
                                                    const uint8_t *twiddles) {
  const int16x8_t b = snugfit_fixed_twiddled(at + gap, twiddles);
  const int16x8_t d = snugfit_fixed_twiddled(at + 3 * gap, twiddles + 8);
  const int16x8_t odd_sum = vaddq_s16(b, d), odd = vsubq_s16(b, d);
  const int16x8_t c = snugfit_fixed_twiddled(at + 2 * gap, twiddles + 4);
  const int16x8_t a = snugfit_fixed_quarters(at), even_sum = vaddq_s16(a, c),
                  even = vsubq_s16(a, c);
  vstrhq_s16((void *)at, vaddq_s16(even_sum, odd_sum));
  vstrhq_s16((void *)(at + 2 * gap), vsubq_s16(even_sum, odd_sum));
  vstrhq_s16((void *)(at + (inverse ? 1 : 3) * gap), vcaddq_rot90_s16(even, odd));
  vstrhq_s16((void *)(at + (inverse ? 3 : 1) * gap), vcaddq_rot270_s16(even, odd));
}

#endif

#endif
