/* The sum of the squares of each complex number's parts. */
#include "common/runs.h"

SNUGFIT_INLINED snugfit_f32v snugfit_complex_powers(const float *numbers, snugfit_s32v lanes) {
  const snugfit_s32v places = snugfit_add_s32(lanes, lanes);
  const snugfit_f32v real = snugfit_gather_reals(numbers, places);
  const snugfit_f32v imaginary = snugfit_gather_reals(numbers + 1, places);
  return snugfit_add_product_f32(snugfit_mul_f32(real, real), imaginary, imaginary);
}

SNUGFIT_INLINED void snugfit_store_complex_powers(float *to, const float *from, int32_t count) {
  for (uint32_t turns = (uint32_t)count / SNUGFIT_F32_LANES; turns > 0; --turns) {
    snugfit_store_f32(to, snugfit_complex_powers(from, snugfit_lane_numbers()));
    from += 2 * SNUGFIT_F32_LANES, to += SNUGFIT_F32_LANES;
  }
  count &= SNUGFIT_F32_LANES - 1;
  if (count == 0) return;
  /* The idle lanes read the last number again. */
  const snugfit_s32v lanes = snugfit_min_s32(snugfit_lane_numbers(), snugfit_splat_s32(count - 1));
  snugfit_store_masked_f32(to, snugfit_complex_powers(from, lanes), snugfit_first_lanes(count));
}

SNUGFIT_UNARY_KERNEL(snugfit_complex_power, int32_t unused, float, float,
                     snugfit_store_complex_powers(to, a, count))
