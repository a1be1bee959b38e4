/* Scaled natural logarithms of uint32, by way of binary ones with 16 fraction bits. */
#include "primitives/primitives.h"

#define SNUGFIT_LN_2 45426u /* with 16 fraction bits */

typedef struct {
  int32_t count, shift;
  uint32_t scale;
} snugfit_fixed_logarithm_params;

/* For x > 0. `bulges` has log2(1 + t) - t at each 128th of an octave. TFLite Micro follows only a
 * 128th of the slope between two of them. */
SNUGFIT_INLINED uint32_t snugfit_fixed_log2(const uint16_t *bulges, uint32_t x) {
  const int32_t zeros = snugfit_leading_zeros(x), t = (int32_t)(x << zeros << 1 >> 16);
  const uint16_t *const near = bulges + (t >> 9);
  const int32_t bulge = near[0] + ((near[1] - near[0]) * (t & 511) >> 16);
  return (uint32_t)((31 - zeros) * 65536 + t + bulge);
}

SNUGFIT_KERNEL void snugfit_fixed_logarithm(const snugfit_fixed_logarithm_params *p, int32_t first,
                                            int32_t end, const void *input, const void *bulges,
                                            void *output) {
  const int32_t count = p->count, shift = p->shift;
  const uint32_t scale = p->scale;
  (void)first, (void)end;
  for (int32_t i = 0; i < count; ++i) {
    const uint32_t x = ((const uint32_t *)input)[i] << shift;
    const uint32_t binary = x ? snugfit_fixed_log2(bulges, x) : 0;
    const uint32_t natural =
        (binary >> 16) * SNUGFIT_LN_2 + (((binary & 0xFFFF) * SNUGFIT_LN_2 + 0x8000) >> 16);
    const int32_t scaled = (int32_t)((natural * scale + 0x8000) >> 16);
    ((int16_t *)output)[i] = snugfit_saturate_int16(scaled);
  }
}
