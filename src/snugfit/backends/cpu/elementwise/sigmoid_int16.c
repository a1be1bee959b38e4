/* The logistic function or tanh of int16 elements. The output may be the input. */
#include "common/sigmoid_int16.h"

typedef struct {
  snugfit_rows input, output;
  int32_t is_tanh;
  int32_t multiplier, shift; /* to the steps of the table; the multiplier is below 2^15 */
  int32_t low, high;
} snugfit_sigmoid_int16_params;

SNUGFIT_KERNEL void snugfit_sigmoid_int16(const snugfit_sigmoid_int16_params *p, int32_t first,
                                          int32_t end, const void *input, const void *table,
                                          void *output) {
  const int32_t count = p->output.bytes / 2, half = (int32_t)((1u << p->shift) >> 1);
  for (int32_t y = first; y < end; ++y) {
    const int16_t *from = snugfit_read_row(input, p->input, y);
    int16_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < count; i += SNUGFIT_S32_LANES) {
      const snugfit_mask mask = snugfit_first_lanes(count - i);
      snugfit_s32v x =
          snugfit_mul_n_s32(snugfit_widen_masked_s16_s32(from + i, mask), p->multiplier);
      x = snugfit_shift_right_s32(snugfit_add_n_s32(x, half), p->shift);
      x = p->is_tanh ? snugfit_tanh_s32(table, x) : snugfit_logistic_s32(table, x);
      x = snugfit_max_s32(x, snugfit_splat_s32(p->low));
      snugfit_narrow_masked_s16_s32(to + i, snugfit_min_s32(x, snugfit_splat_s32(p->high)), mask);
    }
  }
}
