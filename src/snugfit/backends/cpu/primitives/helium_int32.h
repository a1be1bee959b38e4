/* Vectors of int32 in Arm's Helium (MVE). */
#ifdef SNUGFIT_HELIUM
#include <arm_mve.h>

#define SNUGFIT_S32_LANES 4
typedef int32x4_t snugfit_s32v;
typedef mve_pred16_t snugfit_mask;
#define snugfit_signed(a) vreinterpretq_s32_u32(a)
#define snugfit_unsigned(a) vreinterpretq_u32_s32(a)

#define snugfit_first_lanes(count) vctp32q((uint32_t)(count))

#define snugfit_load_s32(from) vldrwq_s32(from)
#define snugfit_widen_s32(from) vldrbq_s32(from)
#define snugfit_widen_u8_s32(from) snugfit_signed(vldrbq_u32(from))
#define snugfit_widen_s16_s32(from) vldrhq_s32(from)
#define snugfit_load_masked_s32(from, mask) vldrwq_z_s32(from, mask)
#define snugfit_widen_masked_s32(from, mask) vldrbq_z_s32(from, mask)
#define snugfit_widen_masked_u8_s32(from, mask) snugfit_signed(vldrbq_z_u32(from, mask))
#define snugfit_widen_masked_s16_s32(from, mask) vldrhq_z_s32(from, mask)

#define snugfit_store_s32(to, a) vstrwq_s32(to, a)
#define snugfit_narrow_s32(to, a) vstrbq_s32(to, a)
#define snugfit_narrow_s16_s32(to, a) vstrhq_s32(to, a)
#define snugfit_store_masked_s32(to, a, mask) vstrwq_p_s32(to, a, mask)
#define snugfit_narrow_masked_s32(to, a, mask) vstrbq_p_s32(to, a, mask)
#define snugfit_narrow_masked_s16_s32(to, a, mask) vstrhq_p_s32(to, a, mask)

#define snugfit_repeat_16(to, word) vstrbq_u8(to, vreinterpretq_u8_u32(vdupq_n_u32(word)))

#define snugfit_gather_s32(table, a) vldrwq_gather_shifted_offset_s32(table, snugfit_unsigned(a))
#define snugfit_gather_s8_s32(table, a) vldrbq_gather_offset_s32(table, snugfit_unsigned(a))
#define snugfit_gather_u8_s32(table, a) \
  snugfit_signed(vldrbq_gather_offset_u32(table, snugfit_unsigned(a)))
#define snugfit_gather_s16_s32(table, a) \
  vldrhq_gather_shifted_offset_s32(table, snugfit_unsigned(a))
#define snugfit_gather_u16_s32(table, a) \
  snugfit_signed(vldrhq_gather_shifted_offset_u32(table, snugfit_unsigned(a)))
#define snugfit_scatter_s8_s32(table, a, b) vstrbq_scatter_offset_s32(table, snugfit_unsigned(a), b)

#define snugfit_splat_s32(n) vdupq_n_s32(n)
#define snugfit_lane_numbers() snugfit_signed(vidupq_n_u32(0, 1))
#define snugfit_first_lane(a) vgetq_lane_s32(a, 0)
#define snugfit_swap_pairs_s32(a) vrev64q_s32(a) /* of lanes, which plain C lacks */
#define snugfit_add_s32(a, b) snugfit_signed(vaddq_u32(snugfit_unsigned(a), snugfit_unsigned(b)))
#define snugfit_sub_s32(a, b) snugfit_signed(vsubq_u32(snugfit_unsigned(a), snugfit_unsigned(b)))
#define snugfit_mul_s32(a, b) snugfit_signed(vmulq_u32(snugfit_unsigned(a), snugfit_unsigned(b)))
#define snugfit_add_n_s32(a, n) vaddq_n_s32(a, n)
#define snugfit_sub_n_s32(a, n) vsubq_n_s32(a, n)
#define snugfit_mul_n_s32(a, n) vmulq_n_s32(a, n)
#define snugfit_affine_s32(a, b, n) vmlasq_n_s32(a, b, n)
#define snugfit_add_scaled_s32(a, b, n) vmlaq_n_s32(a, b, n)
#define snugfit_min_s32(a, b) vminq_s32(a, b)
#define snugfit_max_s32(a, b) vmaxq_s32(a, b)
#define snugfit_abs_s32(a) vabsq_s32(a)
/* Not by narrowing and widening, which clang 14 folds to nothing. */
#define snugfit_saturate_s16_s32(a) vshrq_n_s32(vqshlq_n_s32(a, 16), 16)
#define snugfit_and_s32(a, b) vandq_s32(a, b)
#define snugfit_or_s32(a, b) vorrq_s32(a, b)
#define snugfit_xor_s32(a, b) veorq_s32(a, b)
#define snugfit_shift_left_s32(a, n) vshlq_r_s32(a, n)
#define snugfit_shift_left_each_s32(a, b) vshlq_s32(a, b)
#define snugfit_leading_zeros_s32(a) vclzq_s32(a)
#define snugfit_shift_right_s32(a, n) vshlq_r_s32(a, -(n))
#define snugfit_shift_right_each_s32(a, b) vshlq_s32(a, vnegq_s32(b))
#define snugfit_signs_s32(a) vshrq_n_s32(a, 31)

SNUGFIT_INLINED int32x4_t snugfit_if_negative_s32(int32x4_t a, int32x4_t x, int32x4_t y) {
  return veorq_s32(vandq_s32(veorq_s32(x, y), snugfit_signs_s32(a)), y);
}
#define snugfit_less_s32(a, b) vcmpltq_s32(a, b)
#define snugfit_equal_s32(a, b) vcmpeqq_s32(a, b)
#define snugfit_any_lane(mask) ((mask) != 0)
#define snugfit_select_s32(mask, a, b) vpselq_s32(a, b, mask)

#define snugfit_add_across_s32(n, a) vaddvaq_s32(n, a)

#define snugfit_multiply_high_s32(a, n) vqrdmulhq_n_s32(a, n)
#define snugfit_multiply_high_each_s32(a, b) vqrdmulhq_s32(a, b)
#define snugfit_add_high_s32(sum, a, n) vqrdmlahq_n_s32(sum, a, n)
#define snugfit_upper_product_s32(a, b) vmulhq_s32(a, b)
#define snugfit_shift_round_each_s32(a, shifts) vrshlq_s32(a, shifts)

#define SNUGFIT_HAS_TOP_PRODUCT
#define snugfit_top_product_s32(a, b) vrmulhq_s32(a, b)
#define snugfit_add_top_product_s32(sum, a, b) snugfit_add_s32(sum, vrmulhq_s32(a, b))

/* The shifts round halves upward; one less takes negative ones away from zero. */
SNUGFIT_INLINED int32x4_t snugfit_requantize_s32(int32x4_t a, int32_t multiplier, int32_t shift) {
  a = vqrdmulhq_n_s32(a, multiplier);
  return vrshlq_n_s32(vaddq_s32(a, vshrq_n_s32(a, 31)), shift);
}

SNUGFIT_INLINED int32x4_t snugfit_requantize_each_s32(int32x4_t a, int32x4_t multipliers,
                                                      int32x4_t shifts) {
  a = vqrdmulhq_s32(a, multipliers);
  return vrshlq_s32(vaddq_s32(a, vshrq_n_s32(a, 31)), shifts);
}

SNUGFIT_INLINED int32x4_t snugfit_requantize_any_s32(int32x4_t a, int32x4_t multipliers,
                                                     int32x4_t shifts) {
  const int32x4_t right = vminq_s32(shifts, vdupq_n_s32(0));
  a = vqrdmulhq_s32(vqshlq_s32(a, vsubq_s32(shifts, right)), multipliers);
  return vrshlq_s32(vaddq_s32(a, vshrq_n_s32(vandq_s32(a, right), 31)), right);
}
#endif
