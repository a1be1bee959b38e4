/* The indices of the best few values of a line, in one pass and with no memory but theirs.
 *
 * They are kept as a heap with the worst at its root, so most values take one comparison. Of equal
 * values the first is the better, and NaN is the worst of all.
 */
#ifndef SNUGFIT_HEAP_H
#define SNUGFIT_HEAP_H

#include <math.h>

#include "common/lines.h"
#include "common/plain.h"
#include "common/words.h"

#define SNUGFIT_OF_PLAIN SNUGFIT_OF_INT32 /* stands for any integer, as `plain` describes it */
#define SNUGFIT_SKIPPED 64                /* values that are passed over if their largest is */

typedef struct {
  const uint8_t *values;
  int32_t length, step; /* the step is in bytes */
  int32_t flip;         /* 0 if larger is better, and otherwise -1 */
  snugfit_plain plain;
  const void *floor; /* only values that beat this one count; NULL for all */
  int32_t after;     /* and only those that rank after this index; -1 for all */
  int32_t *ranks;    /* `most` places, `pitch` words apart */
  int32_t most, pitch;
} snugfit_ranking;

/* Fills the ranks, best first, and returns how many. */
typedef int32_t snugfit_ranker(const snugfit_ranking *);

/* Of a float, as whatever type it was stored. Unlike any word, it is known to be aligned. */
SNUGFIT_INLINED int32_t snugfit_float_bits(const void *value) {
#ifdef SNUGFIT_GNU_C
  typedef int32_t __attribute__((may_alias)) any_word;
  return *(const any_word *)value;
#else
  return (int32_t)snugfit_load_word(value);
#endif
}

SNUGFIT_INLINED int snugfit_is_unranked(snugfit_element type, const void *value) {
  return type == SNUGFIT_OF_FLOAT32 && (snugfit_float_bits(value) & INT32_MAX) > 0x7f800000;
}

/* Of any value but NaN. A float is a sign and a magnitude whose bits are in order. */
SNUGFIT_INLINED int32_t snugfit_ordinal(snugfit_element type, int32_t flip, const void *value) {
  if (type != SNUGFIT_OF_FLOAT32) return snugfit_get(type, value) ^ flip;
  const int32_t bits = snugfit_float_bits(value);
  return (bits < 0 ? INT32_MIN - bits : bits) ^ flip;
}

SNUGFIT_INLINED int32_t snugfit_merit(snugfit_element type, int32_t flip, const void *value) {
  return snugfit_is_unranked(type, value) ? INT32_MIN : snugfit_ordinal(type, flip, value);
}

SNUGFIT_INLINED int snugfit_beats(snugfit_element type, const snugfit_ranking *r, const void *a,
                                  const void *b) {
  if (type != SNUGFIT_OF_PLAIN)
    return snugfit_merit(type, r->flip, a) > snugfit_merit(type, r->flip, b);
  return snugfit_is_less(r->plain, snugfit_load_plain(r->plain, b, 0) ^ r->flip,
                         snugfit_load_plain(r->plain, a, 0) ^ r->flip);
}

SNUGFIT_INLINED int snugfit_ranks_after(snugfit_element type, const snugfit_ranking *r, int32_t i,
                                        int32_t j) {
  const uint8_t *a = r->values + i * r->step, *b = r->values + j * r->step;
  return i > j ? !snugfit_beats(type, r, a, b) : snugfit_beats(type, r, b, a);
}

/* Puts an index in a vacant place of a heap of `count`, or as far below that as it belongs. */
SNUGFIT_INLINED void snugfit_sink(snugfit_element type, const snugfit_ranking *given, int32_t index,
                                  int32_t place, int32_t count) {
  const snugfit_ranking r = *given;
  for (; place < count / 2;) {
    int32_t child = 2 * place + 1, worse = r.ranks[child * r.pitch];
    if (child + 1 < count && snugfit_ranks_after(type, &r, r.ranks[(child + 1) * r.pitch], worse))
      worse = r.ranks[++child * r.pitch];
    if (snugfit_ranks_after(type, &r, index, worse)) break;
    r.ranks[place * r.pitch] = worse;
    place = child;
  }
  r.ranks[place * r.pitch] = index;
}

/* Stores the largest of adjacent values, which is not NaN. */
SNUGFIT_INLINED void snugfit_store_largest(snugfit_element type, void *to, const uint8_t *from,
                                           int32_t count) {
  if (type == SNUGFIT_OF_FLOAT32) {
    *(float *)to = snugfit_largest_real(-INFINITY, (const void *)from, count);
  } else {
    snugfit_put(type, to, snugfit_fold_line(type, 0, snugfit_lowest(type), from, count));
  }
}

/* The first index from i on whose value beats the bar, or `end`. */
SNUGFIT_INLINED int32_t snugfit_next_better(snugfit_element type, const snugfit_ranking *r,
                                            const void *bar, int32_t i, int32_t end) {
  const uint8_t *value = r->values + i * r->step;
  const int32_t step = r->step, flip = r->flip;
  if (type == SNUGFIT_OF_PLAIN) {
    while (!snugfit_beats(type, r, value, bar) && ++i < end) value += step;
    return i;
  }
  const int32_t merit = snugfit_merit(type, flip, bar);
  while (!(SNUGFIT_RARELY(snugfit_ordinal(type, flip, value) > merit) &&
           !snugfit_is_unranked(type, value)) &&
         ++i < end)
    value += step;
  return i;
}

SNUGFIT_INLINED int32_t snugfit_rank_line(snugfit_element type, const snugfit_ranking *r,
                                          void sink(const snugfit_ranking *, int32_t, int32_t,
                                                    int32_t)) {
  const int packs = type == SNUGFIT_OF_FLOAT32 ? SNUGFIT_F32_LANES > 1 : type != SNUGFIT_OF_PLAIN;
  const int skips = packs && !r->flip && r->step == snugfit_size_of(type);
  const void *bar = r->floor;
  int32_t count = 0;
  for (int32_t i = 0, end; i < r->length; i = end) {
    end = skips && r->length - i > SNUGFIT_SKIPPED ? i + SNUGFIT_SKIPPED : r->length;
    if (skips && bar && end - i == SNUGFIT_SKIPPED) {
      union {
        int32_t integer;
        float real;
      } largest;
      snugfit_store_largest(type, &largest, r->values + i * r->step, SNUGFIT_SKIPPED);
      if (!snugfit_beats(type, r, &largest, bar)) continue;
    }
    for (; i < end; ++i) {
      if (bar && (i = snugfit_next_better(type, r, bar, i, end)) == end) break;
      if (r->after >= 0 && !snugfit_ranks_after(type, r, i, r->after)) continue;
      if (count == r->most) {
        sink(r, i, 0, count);
      } else {
        r->ranks[count++ * r->pitch] = i;
        if (count < r->most) continue;
        for (int32_t n = count / 2; n-- > 0;) sink(r, r->ranks[n * r->pitch], n, count);
      }
      bar = r->values + r->ranks[0] * r->step;
    }
  }
  if (count < r->most) {
    for (int32_t n = count / 2; n-- > 0;) sink(r, r->ranks[n * r->pitch], n, count);
  }
  for (int32_t left = count - 1; left > 0; --left) {
    const int32_t last = r->ranks[left * r->pitch];
    r->ranks[left * r->pitch] = r->ranks[0];
    sink(r, last, 0, left);
  }
  return count;
}

/* Defines the `snugfit_ranker` of a type. */
#define SNUGFIT_RANKER(name, type)                                                          \
  SNUGFIT_OUTLINED void name##_sink(const snugfit_ranking *r, int32_t index, int32_t place, \
                                    int32_t count) {                                        \
    snugfit_sink(type, r, index, place, count);                                             \
  }                                                                                         \
  SNUGFIT_OUTLINED int32_t name(const snugfit_ranking *r) {                                 \
    return snugfit_rank_line(type, r, name##_sink);                                         \
  }

#endif
