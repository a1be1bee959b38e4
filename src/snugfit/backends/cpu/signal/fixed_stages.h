/* A complex FFT in place, by decimation in time, on points that stand in digit-reversed order.
 *
 * Each stage divides by its radix first, so that its sums fit. TFLite Micro's bits depend on that,
 * on where products round, and on the order of the radices: fives, threes, a two, and then fours.
 */
#ifndef SNUGFIT_FIXED_STAGES_H
#define SNUGFIT_FIXED_STAGES_H

#include "common/runs.h"
#include "signal/fixed_complex.h"
#include "signal/fixed_helium.h"

typedef struct {
  int32_t points;
  int32_t fives, threes, twos, fours; /* how many stages have each radix */
  int32_t third_sine;                 /* of a third of a turn, in the transform's direction */
  snugfit_fixed fifths[2];            /* the roots at one fifth and at two, never packed */
} snugfit_fixed_stages;

SNUGFIT_INLINED void snugfit_fixed_butterfly_2(snugfit_element type, snugfit_fixed *x) {
  const snugfit_fixed a = x[0];
  x[0] = snugfit_fixed_add(type, a, x[1]), x[1] = snugfit_fixed_sub(type, a, x[1]);
}

/* a + ib and a - ib. */
SNUGFIT_INLINED void snugfit_fixed_cross(snugfit_element type, snugfit_fixed a, snugfit_fixed b,
                                         snugfit_fixed *plus, snugfit_fixed *minus) {
  *plus = snugfit_fixed_add_turned(type, a, b), *minus = snugfit_fixed_sub_turned(type, a, b);
}

SNUGFIT_INLINED void snugfit_fixed_butterfly_3(snugfit_element type, const snugfit_fixed_stages *p,
                                               snugfit_fixed *x) {
  snugfit_fixed_butterfly_2(type, x + 1);
  const snugfit_fixed half = snugfit_fixed_half_add(type, x[1], snugfit_fixed_real(type, 0));
  const snugfit_fixed middle = snugfit_fixed_sub(type, x[0], half);
  x[0] = snugfit_fixed_add(type, x[0], x[1]);
  snugfit_fixed_cross(type, middle, snugfit_fixed_times(type, x[2], p->third_sine), x + 1, x + 2);
}

SNUGFIT_INLINED void snugfit_fixed_butterfly_4(snugfit_element type, int inverse,
                                               snugfit_fixed *x) {
  snugfit_fixed even[2] = {x[0], x[2]}, odd[2] = {x[1], x[3]};
  snugfit_fixed_butterfly_2(type, even), snugfit_fixed_butterfly_2(type, odd);
  x[0] = snugfit_fixed_add(type, even[0], odd[0]), x[2] = snugfit_fixed_sub(type, even[0], odd[0]);
  snugfit_fixed_cross(type, even[1], odd[1], x + (inverse ? 1 : 3), x + (inverse ? 3 : 1));
}

/* Each of the two products is rounded by itself. */
SNUGFIT_INLINED snugfit_fixed snugfit_fixed_blend(snugfit_element type, snugfit_fixed a, int32_t m,
                                                  snugfit_fixed b, int32_t n) {
  return snugfit_fixed_add(type, snugfit_fixed_times(type, a, m), snugfit_fixed_times(type, b, n));
}

SNUGFIT_INLINED void snugfit_fixed_butterfly_5(snugfit_element type, const snugfit_fixed_stages *p,
                                               snugfit_fixed *x) {
  const snugfit_fixed a = x[0], u = p->fifths[0], v = p->fifths[1];
  snugfit_fixed outer[2] = {x[1], x[4]}, inner[2] = {x[2], x[3]};
  snugfit_fixed_butterfly_2(type, outer), snugfit_fixed_butterfly_2(type, inner);
  x[0] = snugfit_fixed_add(type, a, snugfit_fixed_add(type, outer[0], inner[0]));
  snugfit_fixed cosines = snugfit_fixed_blend(type, outer[0], u.re, inner[0], v.re);
  snugfit_fixed sines = snugfit_fixed_blend(type, outer[1], u.im, inner[1], v.im);
  snugfit_fixed_cross(type, snugfit_fixed_add(type, a, cosines), sines, x + 1, x + 4);
  cosines = snugfit_fixed_blend(type, outer[0], v.re, inner[0], u.re);
  sines = snugfit_fixed_sub(type, snugfit_fixed_times(type, outer[1], v.im),
                            snugfit_fixed_times(type, inner[1], u.im));
  snugfit_fixed_cross(type, snugfit_fixed_add(type, a, cosines), sines, x + 2, x + 3);
}

/* The statements for each k below the constant `radix`. */
#define SNUGFIT_FIXED_EACH(radix, ...) \
  SNUGFIT_REPEAT(radix, __VA_ARGS__)   \
  SNUGFIT_ONCE(4, radix, __VA_ARGS__)

/* On points `gap` bytes apart. Twiddles of 1 change no point that has been divided, so the first
 * stage may do without: it is not `twiddled`. */
SNUGFIT_INLINED void snugfit_fixed_butterfly(snugfit_element type, int inverse, int radix,
                                             const snugfit_fixed_stages *p, uint8_t *at,
                                             int32_t gap, int twiddled, const uint8_t *twiddles) {
  snugfit_fixed x[5] = {{0, 0}};
  SNUGFIT_FIXED_EACH(radix, x[k] = snugfit_fixed_load(type, at + k * gap))
  if (snugfit_fixed_is_packed(type)) SNUGFIT_BARRIER();
  SNUGFIT_FIXED_EACH(radix, x[k] = snugfit_fixed_divide(type, x[k], radix))
  SNUGFIT_FIXED_EACH(
      radix,
      if (k && twiddled) x[k] = snugfit_fixed_multiply(
          type, x[k], snugfit_fixed_load(type, twiddles + (k - 1) * snugfit_fixed_size(type))))
  if (radix == 2) snugfit_fixed_butterfly_2(type, x);
  if (radix == 3) snugfit_fixed_butterfly_3(type, p, x);
  if (radix == 4) snugfit_fixed_butterfly_4(type, inverse, x);
  if (radix == 5) snugfit_fixed_butterfly_5(type, p, x);
  SNUGFIT_FIXED_EACH(radix, snugfit_fixed_store(type, at + k * gap, x[k]))
}

/* The statement for every `width` bytes of each transform that is the first of its `radix`. */
#define SNUGFIT_FIXED_SWEEP(width, statement)               \
  do {                                                      \
    do {                                                    \
      statement;                                            \
      SNUGFIT_ADVANCE(at, width);                           \
      SNUGFIT_ADVANCE(twiddles, (radix - 1) * (width));     \
    } while (twiddles != last);                             \
    at += (radix - 1) * gap, twiddles -= (radix - 1) * gap; \
  } while (at != end)

/* Joins transforms of `gap` bytes, `radix` at a time. Each point of the first has radix - 1
 * twiddles, so the earlier stages have `gap` bytes of them in all, less one point. */
SNUGFIT_INLINED void snugfit_fixed_stage(snugfit_element type, int inverse, int radix,
                                         const snugfit_fixed_stages *p, uint8_t *at, int32_t gap,
                                         const uint8_t *twiddles) {
  const int32_t size = snugfit_fixed_size(type);
  const uint8_t *const end = at + p->points * size;
  if (radix % 2 == 0 && gap == size) {
    do {
      snugfit_fixed_butterfly(type, inverse, radix, p, at, size, 0, twiddles);
      SNUGFIT_ADVANCE(at, radix * size);
    } while (at != end);
    return;
  }
  twiddles += gap - size;
  const uint8_t *const last = twiddles + (radix - 1) * gap;
#ifdef SNUGFIT_HELIUM
  if (type == SNUGFIT_OF_INT16 && radix == 4 && gap % 16 == 0) {
    SNUGFIT_FIXED_SWEEP(16, snugfit_fixed_four_butterflies(inverse, at, gap, twiddles));
    return;
  }
#endif
  SNUGFIT_FIXED_SWEEP(size, snugfit_fixed_butterfly(type, inverse, radix, p, at, gap, 1, twiddles));
}

/* Inlined, so that a library with one transform has only the code of its radices. */
SNUGFIT_INLINED void snugfit_fixed_transform(snugfit_element type, int inverse,
                                             const snugfit_fixed_stages *p, uint8_t *points,
                                             const uint8_t *twiddles) {
  int32_t gap = snugfit_fixed_size(type);
  for (int32_t i = p->fives; i > 0; --i, gap *= 5) {
    snugfit_fixed_stage(type, inverse, 5, p, points, gap, twiddles);
  }
  for (int32_t i = p->threes; i > 0; --i, gap *= 3) {
    snugfit_fixed_stage(type, inverse, 3, p, points, gap, twiddles);
  }
  for (int32_t i = p->twos; i > 0; --i, gap *= 2) {
    snugfit_fixed_stage(type, inverse, 2, p, points, gap, twiddles);
  }
  for (int32_t i = p->fours; i > 0; --i, gap *= 4) {
    snugfit_fixed_stage(type, inverse, 4, p, points, gap, twiddles);
  }
}

#endif
