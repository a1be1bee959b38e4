/* The maxima, or from sums the averages, of windows of two cells or of two by two that all lie
 * within the image. Most pools are such, and their taps need no loop.
 */
#ifndef SNUGFIT_SMALL_POOL_H
#define SNUGFIT_SMALL_POOL_H

#include "common/nest.h"
#include "reduction/totals.h"

/* Steps are in bytes. */
typedef struct {
  snugfit_rows input, output;
  int32_t row_stride, rows; /* of a window */
  int32_t right;            /* from its first column to its last */
  int32_t channels;
  snugfit_axis pixels; /* steps in the input and the output */
} snugfit_small_pool_params;

SNUGFIT_INLINED void snugfit_pool_vector(snugfit_method m, int taps, uint8_t *to,
                                         snugfit_totals *terms, snugfit_lanes lanes) {
  /* Floats start as in any other pool: a maximum must not be NaN, nor a sum minus zero. */
  snugfit_totals started = terms[0], *const totals = snugfit_is_real(m) ? &started : terms;
  if (snugfit_is_real(m)) {
    snugfit_start_totals(m, totals, m.folding == SNUGFIT_BY_SUM ? 0 : snugfit_lowest(m.type));
  }
  SNUGFIT_REPEAT(taps, if (totals != terms + k) snugfit_fold_terms(m, totals, terms + k))
  if (m.folding == SNUGFIT_BY_MAXIMUM) {
    snugfit_store_totals(m, to, totals, lanes);
  } else if (snugfit_is_real(m)) {
    snugfit_store_real_lanes(to, snugfit_mul_n_f32(totals->reals, 1.0f / (float)taps), lanes);
  } else {
    /* Halves go upward, once a negative sum has lost one. */
    const snugfit_s32v sum = snugfit_add_s32(totals->words, snugfit_signs_s32(totals->words));
    snugfit_store_lanes(m.type, to,
                        snugfit_shift_right_s32(snugfit_add_n_s32(sum, taps / 2), taps / 2), lanes);
  }
}

/* Evenly spaced vectors. The constant 2 or 4 `taps` are at `from`, and so far past it. */
SNUGFIT_INLINED void snugfit_pool_taps(snugfit_method m, int taps, snugfit_axis axis, uint8_t *to,
                                       const uint8_t *from, int32_t right, int32_t below,
                                       snugfit_lanes lanes) {
  int32_t corner = below + right;
  SNUGFIT_OPAQUE(corner);
  const int32_t offsets[4] = {0, taps == 2 ? corner : right, below, corner};
  SNUGFIT_FOR_EACH(
      at, from, axis.steps[0], axis.count, snugfit_totals terms[4];
      SNUGFIT_REPEAT(taps, snugfit_load_terms(m, terms + k, at + offsets[k],
                                              lanes)) if (SNUGFIT_S32_LANES == 1) SNUGFIT_BARRIER();
      snugfit_pool_vector(m, taps, to, terms, lanes); to = snugfit_step(to, axis.steps[1]));
}

SNUGFIT_INLINED void snugfit_pool_vectors(snugfit_method m, snugfit_axis axis, uint8_t *to,
                                          const uint8_t *from, int32_t right, int32_t below,
                                          snugfit_lanes lanes) {
  if (right == 0 || below == 0) {
    snugfit_pool_taps(m, 2, axis, to, from, right, below, lanes);
  } else {
    snugfit_pool_taps(m, 4, axis, to, from, right, below, lanes);
  }
}

SNUGFIT_INLINED void snugfit_pool_small(snugfit_method m, const snugfit_small_pool_params *p,
                                        int32_t y, const uint8_t *input, uint8_t *output) {
  const int32_t lanes = snugfit_lanes_of(m), size = snugfit_size_of(m.type), right = p->right;
  int32_t one = 1;
  const int32_t top = snugfit_find_rows(p->input, y * p->row_stride, &one);
  const int32_t is_last = top + p->input.bytes == p->input.slots * p->input.bytes;
  const int32_t below = p->rows == 1 ? 0 : is_last ? -top : p->input.bytes;
  const uint8_t *const from = input + top;
  uint8_t *const to = output + snugfit_find_rows(p->output, y, &one);

  /* Whole vectors, with the longer of their two loops inside. */
  const snugfit_axis vectors = {(int32_t)((uint32_t)p->channels / (uint32_t)lanes),
                                {lanes * size, lanes * size}};
  const int by_pixel = vectors.count > p->pixels.count;
  const snugfit_axis inner = by_pixel ? vectors : p->pixels, outer = by_pixel ? p->pixels : vectors;
  for (int32_t i = 0; i < outer.count; ++i) {
    snugfit_pool_vectors(m, inner, to + i * outer.steps[1], from + i * outer.steps[0], right, below,
                         SNUGFIT_ALL_LANES);
  }
  for (int32_t c = vectors.count * lanes; c < p->channels; c += snugfit_part_lanes(lanes)) {
    snugfit_pool_vectors(m, p->pixels, to + c * size, from + c * size, right, below,
                         snugfit_part_of(m, p->channels - c));
  }
}

#define SNUGFIT_SMALL_POOL_KERNEL(name, type, folding)                                            \
  typedef snugfit_small_pool_params name##_params;                                                \
                                                                                                  \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           void *output) {                                                        \
    for (int32_t y = first; y < end; ++y) {                                                       \
      SNUGFIT_OPAQUE(p);                                                                          \
      snugfit_pool_small((snugfit_method){type, folding}, p, y, input, output);                   \
    }                                                                                             \
  }

#endif
