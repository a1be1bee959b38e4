/* Vectors of totals, one lane for each of some neighbouring results. */
#ifndef SNUGFIT_TOTALS_H
#define SNUGFIT_TOTALS_H

#include "common/lanes.h"

typedef enum {
  SNUGFIT_BY_MAXIMUM,        /* in the elements' own type, skipping NaN */
  SNUGFIT_BY_MAXIMUM_OR_NAN, /* of floats */
  SNUGFIT_BY_SUM,            /* in int32 or float32 */
  SNUGFIT_BY_SHORT_SUM       /* in int16, of up to 128 bytes */
} snugfit_folding;

/* A constant wherever it is an argument. */
typedef struct {
  snugfit_element type;
  snugfit_folding folding;
} snugfit_method;

/* A method uses one member, and the compiler drops the others. */
typedef struct {
  snugfit_packed packed;
  snugfit_halves halves;
  snugfit_s32v words;
  snugfit_f32v reals;
} snugfit_totals;

SNUGFIT_INLINED int snugfit_is_real(snugfit_method m) { return m.type == SNUGFIT_OF_FLOAT32; }

SNUGFIT_INLINED snugfit_element snugfit_total_type(snugfit_method m) {
  if (snugfit_is_real(m) || m.folding == SNUGFIT_BY_MAXIMUM) return m.type;
  return m.folding == SNUGFIT_BY_SUM ? SNUGFIT_OF_INT32 : SNUGFIT_OF_INT16;
}

SNUGFIT_INLINED int32_t snugfit_lanes_of(snugfit_method m) {
  if (snugfit_is_real(m) || m.folding == SNUGFIT_BY_SUM) return SNUGFIT_S32_LANES;
  return m.folding == SNUGFIT_BY_MAXIMUM ? SNUGFIT_PACKED_LANES(m.type) : SNUGFIT_HALVES_LANES;
}

/* For the last `count` results, which do not fill a vector. */
SNUGFIT_INLINED snugfit_lanes snugfit_part_of(snugfit_method m, int32_t count) {
  (void)m, (void)count;
  return (snugfit_lanes){1, snugfit_first_packed(snugfit_total_type(m), count)};
}

/* `start` is the bits of a total. */
SNUGFIT_INLINED void snugfit_start_totals(snugfit_method m, snugfit_totals *totals, int32_t start) {
  if (snugfit_is_real(m)) {
    totals->reals = snugfit_f32_of_bits(snugfit_splat_s32(start));
  } else if (m.folding == SNUGFIT_BY_SUM) {
    totals->words = snugfit_splat_s32(start);
  } else if (m.folding == SNUGFIT_BY_MAXIMUM) {
    totals->packed = snugfit_splat_packed(m.type, start);
  } else {
    totals->halves = snugfit_splat_halves(start);
  }
}

/* Elements to be folded. For a maximum or a sum, totals are loaded as elements of their type. */
SNUGFIT_INLINED void snugfit_load_terms(snugfit_method m, snugfit_totals *terms,
                                        const uint8_t *from, snugfit_lanes lanes) {
  if (snugfit_is_real(m)) {
    terms->reals = snugfit_load_real_lanes(from, lanes);
  } else if (m.folding == SNUGFIT_BY_SUM) {
    terms->words = snugfit_load_lanes(m.type, from, lanes);
  } else if (m.folding == SNUGFIT_BY_MAXIMUM) {
    terms->packed = lanes.is_part ? snugfit_load_part_packed(m.type, from, lanes.mask)
                                  : snugfit_load_packed(m.type, from);
  } else {
    terms->packed = lanes.is_part ? snugfit_load_part_addend(m.type, from, lanes.mask)
                                  : snugfit_load_addend(m.type, from);
  }
}

SNUGFIT_INLINED snugfit_f32v snugfit_max_or_nan(snugfit_f32v total, snugfit_f32v x) {
  return snugfit_nan_or_f32(x, snugfit_at_least_f32(total, x));
}

SNUGFIT_INLINED void snugfit_fold_terms(snugfit_method m, snugfit_totals *totals,
                                        const snugfit_totals *terms) {
  if (m.folding == SNUGFIT_BY_MAXIMUM_OR_NAN) {
    totals->reals = snugfit_max_or_nan(totals->reals, terms->reals);
  } else if (snugfit_is_real(m)) {
    totals->reals = m.folding == SNUGFIT_BY_MAXIMUM ? snugfit_max_f32(terms->reals, totals->reals)
                                                    : snugfit_add_f32(totals->reals, terms->reals);
  } else if (m.folding == SNUGFIT_BY_SUM) {
    totals->words = snugfit_add_s32(totals->words, terms->words);
  } else if (m.folding == SNUGFIT_BY_MAXIMUM) {
    totals->packed = snugfit_max_packed(m.type, totals->packed, terms->packed);
  } else {
    totals->halves = snugfit_add_halves(m.type, totals->halves, terms->packed);
  }
}

SNUGFIT_INLINED void snugfit_store_totals(snugfit_method m, uint8_t *to,
                                          const snugfit_totals *totals, snugfit_lanes lanes) {
  if (snugfit_is_real(m)) {
    snugfit_store_real_lanes(to, totals->reals, lanes);
  } else if (m.folding == SNUGFIT_BY_SUM) {
    snugfit_store_lanes(SNUGFIT_OF_INT32, to, totals->words, lanes);
  } else if (m.folding == SNUGFIT_BY_MAXIMUM) {
    if (lanes.is_part) snugfit_store_part_packed(m.type, to, totals->packed, lanes.mask);
    if (!lanes.is_part) snugfit_store_packed(m.type, to, totals->packed);
  } else {
    if (lanes.is_part) snugfit_store_part_halves(to, totals->halves, lanes.mask);
    if (!lanes.is_part) snugfit_store_halves(to, totals->halves);
  }
}

#endif
