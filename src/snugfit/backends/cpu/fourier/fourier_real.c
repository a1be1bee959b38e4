/* The spectrum of a real signal of even length, by an FFT of half that length within the output.
 *
 * The even samples are the real parts of its input, and the odd ones the imaginary parts. With Z
 * its result and h its length, bin k is conj(Z[h-k]) + g[k] (Z[k] - conj(Z[h-k])), for a twiddle g.
 */
#include "fourier/signals.h"

SNUGFIT_OUTLINED void snugfit_place_pairs(const snugfit_signals *p, const float *from,
                                          const uint16_t *places, const float *weights, float *z) {
  const uint16_t *const whole = places + (p->samples >> 1), *const end = places + p->fft.count;
  if (p->weighted) {
    for (; places != whole; from += 2, weights += 2) {
      snugfit_put_complex(z, *places++, from[0] * weights[0], from[1] * weights[1]);
    }
  } else {
    for (; places != whole; from += 2) snugfit_put_complex(z, *places++, from[0], from[1]);
  }
  if (p->samples & 1) snugfit_put_complex(z, *places++, p->weighted ? *from * *weights : *from, 0);
  while (places != end) snugfit_put_complex(z, *places++, 0, 0);
}

/* The bins from `low` up, and those from `high` down. */
SNUGFIT_INLINED void snugfit_split_bins(float *low, float *high, const float *twiddles,
                                        int32_t step) {
  const snugfit_c32v a = snugfit_load_c32(low, step);
  const snugfit_c32v b = snugfit_conjugate_c32(snugfit_load_c32(high, -step));
  const snugfit_c32v share =
      snugfit_mul_c32(snugfit_sub_c32(a, b), snugfit_load_c32(twiddles, step));
  snugfit_store_c32(low, step, snugfit_add_c32(b, share));
  snugfit_store_c32(high, -step, snugfit_conjugate_c32(snugfit_sub_c32(a, share)));
}

SNUGFIT_UNVECTORIZED void snugfit_split_spectrum(float *z, int32_t half, const float *twiddles) {
  const float even = z[0], odd = z[1];
  snugfit_put_complex(z, 0, even + odd, 0), snugfit_put_complex(z, half, even - odd, 0);
  float *low = z + 2, *high = z + 2 * half - 2;
  const int32_t turn = 8 * SNUGFIT_C32_LANES;
  for (uint32_t turns = (uint32_t)half / (2 * SNUGFIT_C32_LANES); turns > 0; --turns) {
    snugfit_split_bins(low, high, twiddles, 2);
    SNUGFIT_BARRIER();
    low = snugfit_step(low, turn), high = snugfit_step(high, -turn);
    twiddles = snugfit_step(twiddles, turn);
  }
  if (SNUGFIT_C32_LANES > 1 && (half & 2)) snugfit_split_bins(low, high, twiddles, 0);
}

SNUGFIT_INLINED void snugfit_transform_real(const snugfit_signals *p, const float *from,
                                            const uint16_t *places, const float *factors,
                                            float *scratch, float *to) {
  const int32_t half = p->fft.count;
  snugfit_place_pairs(p, from, places, factors, to);
  if (p->weighted) factors += p->samples;
  snugfit_split_spectrum(to, half, snugfit_run_fft(&p->fft, to, factors, scratch));
  if (!p->mirrored) return;
  for (int32_t k = 1; k < half; ++k)
    snugfit_put_complex(to, 2 * half - k, to[2 * k], -to[2 * k + 1]);
}

SNUGFIT_FOURIER_KERNEL(snugfit_fourier_real, snugfit_transform_real)
