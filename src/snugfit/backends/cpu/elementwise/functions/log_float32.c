#include "common/exponential.h"
#include "elementwise/function_float32.h"
#include "elementwise/moderate.h"

static inline float snugfit_log_of_any(float x, float unused) { return (void)unused, logf(x); }

/* x is 2^n (1 + f), with 1 + f from the root of 1/2 to that of 2. */
SNUGFIT_INLINED snugfit_f32v snugfit_log(snugfit_f32v x) {
  if (SNUGFIT_RARELY(snugfit_any_outside(x, -126, 128)))
    return snugfit_lane_by_lane(snugfit_log_of_any, x, x);
  const snugfit_s32v bits = snugfit_bits_of_f32(x);
  const snugfit_s32v n = snugfit_shift_right_s32(snugfit_sub_n_s32(bits, 0x3f3504f3), 23);
  const snugfit_f32v f =
      snugfit_sub_n_f32(snugfit_f32_of_bits(snugfit_add_scaled_s32(bits, n, -(1 << 23))), 1.0f);
  const snugfit_f32v square = snugfit_mul_f32(f, f);
  const snugfit_f32v even =
      snugfit_cubic_f32(square, 1.0f, 0.333347152f, 0.199068713f, 0.161806198f);
  const snugfit_f32v odd =
      snugfit_cubic_f32(square, -0.500003235f, -0.249712262f, -0.172432449f, -0.100824678f);
  const snugfit_f32v rest = snugfit_mul_f32(snugfit_add_product_f32(even, odd, f), f);
  return snugfit_add_scaled_f32(rest, snugfit_convert_f32(n), 0.693147181f);
}

SNUGFIT_VECTOR_FUNCTION(snugfit_log_float32, 1, snugfit_log(x))
