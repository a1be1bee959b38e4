/* A function of int16 elements, from a table of knots. Where it bends too sharply for those, the
 * table goes on with a result for each input. The output may be the input.
 */
#include "common/piecewise.h"
#include "elementwise/steps.h"

typedef struct {
  snugfit_rows input, output;
  int32_t low, high;
  int32_t bend_first, bend_count;
} snugfit_interpolate_int16_params;

/* snugfit_between_knots() for each lane, which is within int16. */
SNUGFIT_INLINED snugfit_s32v snugfit_interpolate(const int16_t *knots, snugfit_s32v x) {
  const snugfit_s32v knot = snugfit_add_n_s32(snugfit_shift_right_s32(x, 7), SNUGFIT_KNOTS / 2);
  const snugfit_s32v start = snugfit_gather_s16_s32(knots, knot);
  const snugfit_s32v rise = snugfit_sub_s32(snugfit_gather_s16_s32(knots + 1, knot), start);
  const snugfit_s32v fraction = snugfit_and_s32(x, snugfit_splat_s32(127));
  return snugfit_add_s32(start, snugfit_shift_right_s32(snugfit_affine_s32(rise, fraction, 64), 7));
}

SNUGFIT_INLINED snugfit_s32v snugfit_interpolate_bent(const int16_t *knots, snugfit_s32v x,
                                                      int32_t first, int32_t count) {
  const snugfit_s32v at = snugfit_sub_n_s32(x, first);
  const snugfit_s32v within =
      snugfit_clamp_s32(at, snugfit_splat_s32(0), snugfit_splat_s32(count - 1));
  return snugfit_select_s32(snugfit_equal_s32(at, within),
                            snugfit_gather_s16_s32(knots + SNUGFIT_KNOTS, within),
                            snugfit_interpolate(knots, x));
}

SNUGFIT_KERNEL void snugfit_interpolate_int16(const snugfit_interpolate_int16_params *p,
                                              int32_t first, int32_t end, const void *input,
                                              const void *table, void *output) {
  const int32_t bend = p->bend_first, length = p->bend_count;
  /* clang-format off */
  SNUGFIT_EACH_RUN(int16_t, int16_t,
    if (length == 0) {
      SNUGFIT_RUN_STEPS(int16_t, int16_t, 2, snugfit_interpolate(table, x), 0)
    } else {
      SNUGFIT_RUN_STEPS(int16_t, int16_t, 1, snugfit_interpolate_bent(table, x, bend, length), 0)
    })
  /* clang-format on */
}
