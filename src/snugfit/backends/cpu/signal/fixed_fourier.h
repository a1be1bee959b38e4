/* Transforms of real samples, which go in pairs through a complex transform of half their number.
 *
 * All the work is done in the output. The table `places` says where each point stands before the
 * stages. `twiddles` has the stages' points - 1, and then one for each pair of mirrored bins.
 */
#ifndef SNUGFIT_FIXED_FOURIER_H
#define SNUGFIT_FIXED_FOURIER_H

#include "signal/fixed_stages.h"

typedef struct {
  snugfit_rows input, output;
  int32_t lines;        /* in a row */
  int32_t taken, given; /* numbers in a line of the input, and of the output */
  snugfit_fixed_stages stages;
} snugfit_fixed_fourier_params;

SNUGFIT_INLINED void snugfit_fixed_scatter(snugfit_element type, int32_t samples, int32_t points,
                                           const uint8_t *from, const uint16_t *places,
                                           uint8_t *to) {
  const int32_t size = snugfit_fixed_size(type);
  const uint16_t *const end = places + points;
  for (int32_t turns = samples / 4; turns > 0; --turns, from += 2 * size, places += 2) {
    const snugfit_fixed a = snugfit_fixed_load(type, from),
                        b = snugfit_fixed_load(type, from + size);
    uint8_t *const a_to = to + places[0] * size, *const b_to = to + places[1] * size;
    snugfit_fixed_store(type, a_to, a), snugfit_fixed_store(type, b_to, b);
  }
  if (samples & 2) {
    snugfit_fixed_store(type, to + *places++ * size, snugfit_fixed_load(type, from));
    from += size;
  }
  if (samples & 1) {
    const snugfit_fixed last = snugfit_fixed_real(type, snugfit_get(type, from));
    snugfit_fixed_store(type, to + *places++ * size, last);
  }
  while (places != end)
    snugfit_fixed_store(type, to + *places++ * size, snugfit_fixed_real(type, 0));
}

/* From a point and its mirror image: the halves of their sum, and of their twiddled difference. */
SNUGFIT_INLINED void snugfit_fixed_mirror(snugfit_element type, const uint8_t *low,
                                          const uint8_t *high, const uint8_t *twiddle,
                                          snugfit_fixed *x) {
  const snugfit_fixed a = snugfit_fixed_load(type, low), b = snugfit_fixed_load(type, high);
  const snugfit_fixed w = snugfit_fixed_load(type, twiddle);
  x[0] = snugfit_fixed_divide(type, a, 2);
  x[1] = snugfit_fixed_divide(type, snugfit_fixed_conjugate(type, b), 2);
  snugfit_fixed_butterfly_2(type, x);
  x[1] = snugfit_fixed_multiply(type, x[1], w);
}

/* Turns the complex transform into the bins, which are one more. The middle one is its own mirror
 * image, and keeps what is stored last. */
SNUGFIT_INLINED void snugfit_fixed_to_bins(snugfit_element type, int32_t points, uint8_t *low,
                                           const uint8_t *twiddles) {
  const int32_t size = snugfit_fixed_size(type);
  const snugfit_fixed zero = snugfit_fixed_real(type, 0);
  uint8_t *high = low + points * size;
  snugfit_fixed x[2];
  x[0] = snugfit_fixed_divide(type, snugfit_fixed_load(type, low), 2);
  snugfit_fixed_cross(type, x[0], x[0], x + 1, x);
  snugfit_fixed_store(type, low, snugfit_fixed_mix(type, x[0], zero));
  snugfit_fixed_store(type, high, snugfit_fixed_mix(type, x[1], zero));
  for (int32_t pairs = points / 2; pairs > 0; --pairs, twiddles += size) {
    low += size, high -= size;
    snugfit_fixed_mirror(type, low, high, twiddles, x);
    snugfit_fixed_store(type, low, snugfit_fixed_half_add(type, x[0], x[1]));
    snugfit_fixed_store(type, high,
                        snugfit_fixed_mix(type, snugfit_fixed_half_sub(type, x[0], x[1]),
                                          snugfit_fixed_half_sub(type, x[1], x[0])));
  }
}

/* The other way, with each point put in its place. */
SNUGFIT_INLINED void snugfit_fixed_from_bins(snugfit_element type, int32_t points,
                                             const uint8_t *low, const uint16_t *places,
                                             const uint8_t *twiddles, uint8_t *to) {
  const int32_t size = snugfit_fixed_size(type);
  const uint8_t *high = low + points * size;
  const int32_t lowest = snugfit_get(type, low), highest = snugfit_get(type, high);
  snugfit_put(type, to, SNUGFIT_FIXED_SUM(lowest, +, highest));
  snugfit_put(type, to + size / 2, SNUGFIT_FIXED_SUM(lowest, -, highest));
  snugfit_fixed_store(type, to, snugfit_fixed_divide(type, snugfit_fixed_load(type, to), 2));
  const uint16_t *mirrored = places + points;
  for (int32_t pairs = points / 2; pairs > 0; --pairs, twiddles += size) {
    snugfit_fixed x[2];
    low += size, high -= size;
    snugfit_fixed_mirror(type, low, high, twiddles, x);
    snugfit_fixed_butterfly_2(type, x);
    snugfit_fixed_store(type, to + *++places * size, x[0]);
    snugfit_fixed_store(type, to + *--mirrored * size, snugfit_fixed_conjugate(type, x[1]));
  }
}

#define SNUGFIT_FIXED_FOURIER_KERNEL(name, type, inverse)                                         \
  typedef snugfit_fixed_fourier_params name##_params;                                             \
                                                                                                  \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           const void *places, const void *twiddles, void *output) {              \
    const int32_t points = p->stages.points, size = snugfit_size_of(type);                        \
    const uint8_t *const mirroring = (const uint8_t *)twiddles + (points - 1) * 2 * size;         \
    for (int32_t y = first; y < end; ++y) {                                                       \
      const uint8_t *from = snugfit_read_row(input, p->input, y);                                 \
      uint8_t *to = snugfit_write_row(output, p->output, y);                                      \
      for (int32_t i = p->lines; i > 0; --i, from += p->taken * size, to += p->given * size) {    \
        if (inverse) snugfit_fixed_from_bins(type, points, from, places, mirroring, to);          \
        if (!(inverse)) snugfit_fixed_scatter(type, p->taken, points, from, places, to);          \
        snugfit_fixed_transform(type, inverse, &p->stages, to, twiddles);                         \
        if (!(inverse)) snugfit_fixed_to_bins(type, points, to, mirroring);                       \
      }                                                                                           \
    }                                                                                             \
  }

#endif
