/* For formulas that hold only for floats of moderate size, and leave the rare others to C. */
#ifndef SNUGFIT_MODERATE_H
#define SNUGFIT_MODERATE_H

#include "primitives/primitives.h"

/* Whether some lane is not from 2^low up to 2^high, as NaN and all with the sign bit are not.
 * 2^-127 stands for zero. */
SNUGFIT_INLINED int snugfit_any_outside(snugfit_f32v x, int32_t low, int32_t high) {
  /* The lowest moves to the bottom of int32, so that one comparison finds both sides. */
  const snugfit_s32v moved =
      snugfit_sub_n_s32(snugfit_bits_of_f32(x), INT32_MIN + (127 + low) * (1 << 23));
  const int32_t last = INT32_MIN + (high - low) * (1 << 23) - 1;
  return snugfit_any_lane(snugfit_less_s32(snugfit_splat_s32(last), moved));
}

SNUGFIT_OUTLINED snugfit_f32v snugfit_lane_by_lane(float (*function)(float, float), snugfit_f32v x,
                                                   snugfit_f32v y) {
  float xs[SNUGFIT_F32_LANES], ys[SNUGFIT_F32_LANES];
  snugfit_store_f32(xs, x), snugfit_store_f32(ys, y);
  for (int i = 0; i < SNUGFIT_F32_LANES; ++i) xs[i] = function(xs[i], ys[i]);
  return snugfit_load_f32(xs);
}

#endif
