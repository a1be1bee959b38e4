/* Shifts samples left as far as their peak allows. */
#include "common/runs.h"

typedef struct {
  int32_t count;
} snugfit_auto_scale_params;

/* In Arm's DSP extension a vector is two samples in a word. Otherwise they are widened. */
#if defined(SNUGFIT_DSP) && !defined(SNUGFIT_HELIUM)
#define SNUGFIT_SAMPLE_LANES 2
#define snugfit_load_samples(from) ((int32_t)snugfit_load_word(from))
#define snugfit_store_samples(to, a) snugfit_store_word(to, (uint32_t)(a))
#define snugfit_shift_samples(a, n) ((uint32_t)(a) << (n) & ~((0x10000u << (n)) - 0x10000u))
SNUGFIT_INLINED int32_t snugfit_abs_samples(int32_t a) {
  int32_t negated;
  __asm__("ssub16 %1, %2, %0\n\tsel %0, %1, %0" : "+r"(a), "=&r"(negated) : "r"(0) : "cc");
  return a;
}
#else
#define SNUGFIT_SAMPLE_LANES SNUGFIT_S32_LANES
#define snugfit_load_samples snugfit_widen_s16_s32
#define snugfit_store_samples snugfit_narrow_s16_s32
#define snugfit_shift_samples snugfit_shift_left_s32
#define snugfit_abs_samples snugfit_abs_s32
#endif

/* A number whose highest bit is that of the largest magnitude. */
SNUGFIT_INLINED int32_t snugfit_magnitude_bits(const int16_t *from, int32_t count) {
  const int lanes = SNUGFIT_SAMPLE_LANES;
  snugfit_s32v bits = snugfit_splat_s32(0), x[4];
  int16_t each[SNUGFIT_SAMPLE_LANES];
  int32_t all = 0;
  for (; count >= 4 * lanes; count -= 4 * lanes, from += 4 * lanes) {
    SNUGFIT_REPEAT(4, x[k] = snugfit_load_samples(from + k * lanes))
    if (SNUGFIT_S32_LANES == 1) SNUGFIT_BARRIER();
    SNUGFIT_REPEAT(4, bits = snugfit_or_s32(bits, snugfit_abs_samples(x[k])))
  }
  snugfit_store_samples(each, bits);
  for (int i = 0; i < lanes; ++i) all |= (uint16_t)each[i];
  for (int32_t i = 0; i < count; ++i) all |= snugfit_larger(from[i], -from[i]);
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
  const int lanes = SNUGFIT_SAMPLE_LANES;
  const int16_t *from = input;
  int16_t *to = output;
  int32_t count = p->count, peak = snugfit_magnitude_bits(from, count);
  (void)first, (void)end;
  if (SNUGFIT_RARELY(peak > INT16_MAX)) peak = snugfit_peak_after_lowest(from, count);
  const int32_t shift = peak ? snugfit_leading_zeros((uint32_t)peak) - 17 : 0;
  for (; count >= 4 * lanes; count -= 4 * lanes, from += 4 * lanes, to += 4 * lanes) {
    snugfit_s32v x[4];
    SNUGFIT_REPEAT(4, x[k] = snugfit_load_samples(from + k * lanes))
    if (SNUGFIT_S32_LANES == 1) SNUGFIT_BARRIER();
    SNUGFIT_REPEAT(4, snugfit_store_samples(to + k * lanes, snugfit_shift_samples(x[k], shift)))
  }
  for (int32_t i = 0; i < count; ++i) to[i] = (int16_t)(from[i] * (1 << shift));
  *(int32_t *)shift_output = shift;
}
