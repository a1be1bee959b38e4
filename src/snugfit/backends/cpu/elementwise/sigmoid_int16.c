/* The logistic function or tanh of int16 elements. The output may be the input. */
#include "common/sigmoid_int16.h"

#include "elementwise/steps.h"

typedef struct {
  snugfit_rows input, output;
  int32_t is_tanh;
  int32_t multiplier, shift; /* to the steps of the table; the multiplier is below 2^15 */
  int32_t low, high;
} snugfit_sigmoid_int16_params;

#define SNUGFIT_ARGUMENT snugfit_shift_right_s32(snugfit_affine_s32(x, multiplier, half), bits)

SNUGFIT_KERNEL void snugfit_sigmoid_int16(const snugfit_sigmoid_int16_params *p, int32_t first,
                                          int32_t end, const void *input, const void *table,
                                          void *output) {
  const snugfit_s32v multiplier = snugfit_splat_s32(p->multiplier);
  const int32_t bits = p->shift, half = (int32_t)((1u << bits) >> 1);
  /* clang-format off */
  SNUGFIT_EACH_RUN(int16_t, int16_t,
    if (p->is_tanh) {
      SNUGFIT_RUN_STEPS(int16_t, int16_t, 2, snugfit_tanh_s32(table, SNUGFIT_ARGUMENT), 0)
    } else {
      SNUGFIT_RUN_STEPS(int16_t, int16_t, 2, snugfit_logistic_s32(table, SNUGFIT_ARGUMENT), 0)
    })
  /* clang-format on */
}
