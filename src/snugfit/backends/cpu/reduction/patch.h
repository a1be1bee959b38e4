/* Folds the windows of a patch: neighbouring pixels whose windows all cover the same taps. */
#ifndef SNUGFIT_POOL_PATCH_H
#define SNUGFIT_POOL_PATCH_H

#include "reduction/totals.h"

/* Steps and offsets are in bytes of the input. */
typedef struct {
  int32_t pixels, pixel_step, channels;
  int32_t columns, column_step;
  int32_t rows, row_step;
  int32_t top, ring; /* the first row's offset, and the one that wraps to zero */
  int32_t start;     /* the bits of every total, unless it resumes from where it is stored */
  int32_t resumes;
} snugfit_pool_patch;

/* Vector loads overlap with arithmetic if they alternate. Other loads are fastest in a row. */
SNUGFIT_INLINED void snugfit_fold_tap(snugfit_method m, int ways, snugfit_totals *totals,
                                      const uint8_t *from, int32_t step, snugfit_lanes lanes) {
  snugfit_totals terms[4];
#ifdef SNUGFIT_HAS_ADD_BYTES
  if (m.folding == SNUGFIT_BY_SUM && snugfit_size_of(m.type) == 1 && __builtin_constant_p(step) &&
      step == 1) {
    snugfit_add_bytes(m.type, totals[0].words, totals[1].words, totals[2].words, totals[3].words,
                      snugfit_load_word(from));
    return;
  }
#endif
  if (SNUGFIT_S32_LANES > 1) {
    SNUGFIT_REPEAT(ways, snugfit_load_terms(m, terms + k, from + k * step, lanes);
                   snugfit_fold_terms(m, totals + k, terms + k); SNUGFIT_BARRIER())
  } else {
    SNUGFIT_REPEAT(ways, snugfit_load_terms(m, terms + k, from + k * step, lanes))
    SNUGFIT_BARRIER();
    SNUGFIT_REPEAT(ways, snugfit_fold_terms(m, totals + k, terms + k))
  }
}

/* A constant number of evenly spaced vectors, which share their loops. */
SNUGFIT_INLINED void snugfit_fold_vectors(snugfit_method m, const snugfit_pool_patch *patch,
                                          int ways, uint8_t *to, int32_t to_step,
                                          const uint8_t *from, int32_t from_step,
                                          snugfit_lanes lanes) {
  snugfit_totals totals[4];
  SNUGFIT_OPAQUE(patch);
  SNUGFIT_REPEAT(ways, snugfit_start_totals(m, totals + k, patch->start))
  if (m.folding != SNUGFIT_BY_SHORT_SUM && SNUGFIT_RARELY(patch->resumes)) {
    const snugfit_method stored = {snugfit_total_type(m), m.folding};
    SNUGFIT_REPEAT(ways, snugfit_load_terms(stored, totals + k, to + k * to_step, lanes))
  }
  for (int32_t rows = patch->rows, row = patch->top; rows > 0;) {
    const uint8_t *at = from + row;
    const int32_t step = patch->column_step;
    uint32_t columns = (uint32_t)patch->columns;
    do {
      snugfit_fold_tap(m, ways, totals, at, from_step, lanes);
      at = snugfit_step(at, step);
    } while (--columns);
    if (--rows == 0) break;
    if ((row += patch->row_step) == patch->ring) row = 0;
  }
  SNUGFIT_REPEAT(ways, snugfit_store_totals(m, to + k * to_step, totals + k, lanes))
}

/* As many as there are registers for. */
SNUGFIT_INLINED int snugfit_ways_of(snugfit_method m) {
  return m.folding == SNUGFIT_BY_SHORT_SUM && SNUGFIT_S32_LANES == 1 ? 2 : 4;
}

/* The same vector of every pixel. */
SNUGFIT_INLINED void snugfit_fold_pixels(snugfit_method m, const snugfit_pool_patch *patch,
                                         uint8_t *to, const uint8_t *from, snugfit_lanes lanes) {
  const int ways = snugfit_ways_of(m);
  const int32_t to_step = patch->channels * snugfit_size_of(snugfit_total_type(m));
  const int32_t from_step = patch->pixel_step;
  for (int32_t left = patch->pixels; left > 0;) {
    if (left >= ways) {
      snugfit_fold_vectors(m, patch, ways, to, to_step, from, from_step, lanes);
      to = snugfit_step(to, ways * to_step), from = snugfit_step(from, ways * from_step);
      left -= ways;
    } else {
      snugfit_fold_vectors(m, patch, 1, to, 0, from, 0, lanes);
      to = snugfit_step(to, to_step), from = snugfit_step(from, from_step);
      --left;
    }
  }
}

/* The totals go to `to`, one pixel's after another's. Channels that fill all the ways go a pixel at
 * a time, and for the rest the ways are pixels. */
SNUGFIT_INLINED void snugfit_fold_patch(snugfit_method m, const snugfit_pool_patch *patch,
                                        uint8_t *to, const uint8_t *from) {
  const int32_t size = snugfit_size_of(m.type), total_size = snugfit_size_of(snugfit_total_type(m));
  const int32_t lanes = snugfit_lanes_of(m), block = snugfit_ways_of(m) * lanes;
  int32_t left = patch->channels & (block - 1);
  const int32_t filled = patch->channels - left;
  if (filled > 0) {
    uint8_t *totals = to;
    SNUGFIT_FOR_EACH(
        pixel, from, patch->pixel_step, patch->pixels,
        const uint8_t *const end = pixel + filled * size;
        for (const uint8_t *at = pixel; at != end; at = snugfit_step(at, block * size)) {
          snugfit_fold_vectors(m, patch, snugfit_ways_of(m), totals, lanes * total_size, at,
                               lanes * size, SNUGFIT_ALL_LANES);
          totals = snugfit_step(totals, block * total_size);
        } totals = snugfit_step(totals, left * total_size));
    to += filled * total_size, from += filled * size;
  }
  /* Where a mask can select every lane, one loop does for whole vectors and parts. */
  for (int32_t taken; left > 0; left -= taken) {
    if (snugfit_part_lanes(lanes) == 1 && left >= lanes) {
      snugfit_fold_pixels(m, patch, to, from, SNUGFIT_ALL_LANES);
      taken = lanes;
    } else {
      snugfit_fold_pixels(m, patch, to, from, snugfit_part_of(m, left));
      taken = snugfit_part_lanes(lanes);
    }
    to = snugfit_step(to, taken * total_size), from = snugfit_step(from, taken * size);
  }
}

#endif
