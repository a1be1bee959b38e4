/* float32 softmax with a line in each lane, for a beta that is not negative. The output may be the
 * input. With one lane it gives the bits of softmax_float32.c.
 */
#include <math.h>

#include "normalization/real_powers.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth;
  float rate; /* beta / ln 2 */
} snugfit_short_softmax_float32_params;

SNUGFIT_INLINED void snugfit_softmax_real_lanes(const uint8_t *from, uint8_t *to,
                                                snugfit_s32v starts, int32_t depth, float rate) {
  snugfit_f32v largest = snugfit_splat_f32(-INFINITY), sum = snugfit_splat_f32(0.0f);
  SNUGFIT_FOR_EACH(
      at, from, 4, depth,
      largest = snugfit_max_f32(snugfit_gather_reals((const float *)at, starts), largest));
  float *powers = (float *)to;
  SNUGFIT_FOR_EACH(at, from, 4, depth,
                   const snugfit_f32v below =
                       snugfit_sub_f32(snugfit_gather_reals((const float *)at, starts), largest);
                   const snugfit_f32v power = snugfit_real_power(below, rate);
                   snugfit_scatter_reals(powers, starts, power);
                   sum = snugfit_add_f32(sum, power), powers = snugfit_step(powers, 4));
  const snugfit_f32v inverse = snugfit_quotient_f32(snugfit_splat_f32(1.0f), sum);
  SNUGFIT_FOR_EACH(
      at, to, 4, depth, float *const place = (float *)(uintptr_t)at; snugfit_scatter_reals(
          place, starts, snugfit_mul_f32(snugfit_gather_reals(place, starts), inverse)));
}

SNUGFIT_KERNEL void snugfit_short_softmax_float32(const snugfit_short_softmax_float32_params *p,
                                                  int32_t first, int32_t end, const void *input,
                                                  void *output) {
  SNUGFIT_ACROSS_LINES(4, snugfit_softmax_real_lanes(a, to, starts, depth, p->rate))
}
