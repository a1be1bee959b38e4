/* Shifts samples left as far as their peak allows. */
#include "common/runs.h"

typedef struct {
  int32_t count;
} snugfit_auto_scale_params;

/* A number whose highest bit is that of the largest magnitude. */
SNUGFIT_INLINED int32_t snugfit_magnitude_bits(const int16_t *from, int32_t count) {
  const int lanes = SNUGFIT_S32_LANES;
  snugfit_s32v bits = snugfit_splat_s32(0), x[4];
  int32_t each[SNUGFIT_S32_LANES], all = 0;
  for (int32_t turns = count / (4 * lanes); turns > 0; --turns, from += 4 * lanes) {
    SNUGFIT_REPEAT(4, x[k] = snugfit_widen_s16_s32(from + k * lanes))
    SNUGFIT_BARRIER();
    SNUGFIT_REPEAT(4, bits = snugfit_or_s32(bits, snugfit_abs_s32(x[k])))
  }
  snugfit_store_s32(each, bits);
  for (int i = 0; i < lanes; ++i) all |= each[i];
  for (int32_t i = 0; i < count % (4 * lanes); ++i) all |= snugfit_larger(from[i], -from[i]);
  return all;
}

/* TFLite Micro keeps its running peak in an int16, where the magnitude of INT16_MIN wraps. So only
 * the samples after the last such one count, and not those of them that rise while below zero. */
static inline int32_t snugfit_peak_after_lowest(const int16_t *samples, int32_t count) {
  int32_t i = count - 1;
  while (samples[i] != INT16_MIN) --i;
  while (i + 1 < count && samples[i] < 0 && samples[i + 1] > samples[i]) ++i;
  if (samples[i] < 0 && ++i == count) return 0;
  int32_t peak = 0;
  for (; i < count; ++i) peak |= snugfit_larger(samples[i], -samples[i]);
  return peak;
}

SNUGFIT_KERNEL void snugfit_auto_scale(const snugfit_auto_scale_params *p, int32_t first,
                                       int32_t end, const void *input, void *output,
                                       void *shift_output) {
  const int16_t *a = input, *b = a;
  int16_t *to = output;
  int32_t count = p->count, peak = snugfit_magnitude_bits(a, count);
  (void)first, (void)end;
  if (SNUGFIT_RARELY(peak > INT16_MAX)) peak = snugfit_peak_after_lowest(a, count);
  const int32_t shift = peak ? snugfit_leading_zeros((uint32_t)peak) - 17 : 0;
  SNUGFIT_RUN(int16_t, int16_t, 4, snugfit_shift_left_s32(x, shift));
  *(int32_t *)shift_output = shift;
}
