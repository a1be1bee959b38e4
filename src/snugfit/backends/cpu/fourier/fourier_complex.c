/* Any Fourier transform, by a complex FFT of its whole length. For an inverse one, the places are
 * those of the samples in reverse. The FFT runs in the output if that holds all of its result, and
 * otherwise at the start of the scratch. */
#include "fourier/signals.h"

SNUGFIT_OUTLINED void snugfit_place_samples(const snugfit_signals *p, const float *from,
                                            const uint16_t *places, const float *weights,
                                            float *z) {
  const int32_t count = p->fft.count, samples = p->samples, parts = p->parts;
  const int32_t weight_step = p->weighted;
  if (!weight_step) weights = &p->scale;
  for (int32_t n = 0; n < samples; ++n, from += parts, weights += weight_step) {
    snugfit_put_complex(z, places[n], from[0] * *weights, parts == 2 ? from[1] * *weights : 0);
  }
  for (int32_t n = samples; n < count; ++n) snugfit_put_complex(z, places[n], 0, 0);
  if (!p->mirrored) return;
  z[1] = 0;
  for (int32_t n = 1; n < samples; ++n) {
    const float *const bin = z + 2 * places[n];
    snugfit_put_complex(z, places[count - n], bin[0], 2 * n == count ? 0 : -bin[1]);
  }
}

SNUGFIT_INLINED void snugfit_transform_complex(const snugfit_signals *p, const float *from,
                                               const uint16_t *places, const float *factors,
                                               float *scratch, float *to) {
  const int32_t floats = 2 * p->fft.count, results = p->output_step;
  float *const z = results == floats ? to : scratch;
  snugfit_place_samples(p, from, places, factors, z);
  if (p->weighted) factors += p->samples;
  snugfit_run_fft(&p->fft, z, factors, results == floats ? scratch : scratch + floats);
  if (results == floats) return;
  const int32_t step = p->mirrored ? 2 : 1;
  for (int32_t n = 0; n < results; ++n) to[n] = z[n * step];
}

SNUGFIT_FOURIER_KERNEL(snugfit_fourier_complex, snugfit_transform_complex)
