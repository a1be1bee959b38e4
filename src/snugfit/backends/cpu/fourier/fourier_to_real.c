/* A real signal of even length from its onesided spectrum: the steps of fourier_real.c, undone in
 * the output. The places are those of the bins in reverse, which turns the FFT into its inverse. */
#include "fourier/signals.h"

/* The twiddles have the scale in them. The first and last bins count as real. */
SNUGFIT_UNVECTORIZED void snugfit_merge_spectrum(const float *low, int32_t half,
                                                 const uint16_t *places, const float *twiddles,
                                                 float scale, float *z) {
  const float *high = low + 2 * half;
  const uint16_t *high_places = places + half;
  const float first = *low * (0.5f * scale), last = *high * (0.5f * scale);
  snugfit_put_complex(z, 0, first + last, first - last);
  for (int32_t turns = half >> 1; turns > 0; --turns, twiddles += 2) {
    low += 2, high -= 2;
    const float real = low[0] - high[0], imaginary = low[1] + high[1];
    const float share_real = real * twiddles[0] - imaginary * twiddles[1];
    const float share_imaginary = real * twiddles[1] + imaginary * twiddles[0];
    const float a_real = low[0] * scale, a_imaginary = low[1] * scale;
    const float b_real = high[0] * scale, b_imaginary = high[1] * scale;
    snugfit_put_complex(z, *++places, b_real + share_real, share_imaginary - b_imaginary);
    snugfit_put_complex(z, *--high_places, a_real - share_real, share_imaginary - a_imaginary);
  }
}

SNUGFIT_INLINED void snugfit_transform_to_real(const snugfit_signals *p, const float *from,
                                               const uint16_t *places, const float *factors,
                                               float *scratch, float *to) {
  const int32_t half = p->fft.count;
  snugfit_merge_spectrum(from, half, places, factors, p->scale, to);
  snugfit_run_fft(&p->fft, to, factors + (half & -2), scratch);
}

SNUGFIT_FOURIER_KERNEL(snugfit_fourier_to_real, snugfit_transform_to_real)
