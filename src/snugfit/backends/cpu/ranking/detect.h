/* Non-maximum suppression of a detector's boxes.
 *
 * Nothing is sorted or decoded ahead of need. Anchors are ranked a batch at a time, as they are
 * stored, and a box is worked out when its turn comes. The boxes kept so far lie in the output.
 */
#ifndef SNUGFIT_DETECT_H
#define SNUGFIT_DETECT_H

#include "ranking/boxes.h"
#include "ranking/heap.h"

typedef struct {
  snugfit_box_code code;
  snugfit_coding scores;
  int32_t anchors, columns, classes; /* the classes are the last columns of the scores */
  int32_t most, per_class, listings; /* `per_class` is 0 if an anchor competes only once */
  int32_t batch;
  int32_t has_floor, floor; /* the bits of the highest score that is too low */
  float most_overlap;
  int32_t sizes[4]; /* of the outputs */
} snugfit_detect_params;

/* The scratch has `most` words for the picks, and `batch` for ranks, which is at least the classes
 * that are listed. Unless `per_class`, each anchor's best score follows. */
typedef struct {
  const snugfit_detect_params *p;
  snugfit_ranker *rank;
  snugfit_boxes boxes;
  const uint8_t *scores;
  snugfit_bounds *kept;
  int32_t *picks; /* anchors, or `per_class` the scores' indices, best first */
  int32_t count;
} snugfit_detection;

/* Adds a score to the picks, unless they are full of ones that are as good. */
SNUGFIT_INLINED int snugfit_admit(snugfit_element type, snugfit_detection *d, int32_t index) {
  const int32_t size = snugfit_size_of(type), most = d->p->most;
  const int32_t merit = snugfit_merit(type, 0, d->scores + index * size);
  int32_t place = d->count;
  for (; place > 0 && merit > snugfit_merit(type, 0, d->scores + d->picks[place - 1] * size);
       --place) {
    if (place < most) d->picks[place] = d->picks[place - 1];
  }
  if (place == most) return 0;
  d->picks[place] = index;
  d->count += d->count < most;
  return 1;
}

/* Goes down a line with a score for each anchor, until it has kept `most` of their boxes. */
SNUGFIT_INLINED void snugfit_suppress(snugfit_element type, snugfit_detection *d,
                                      snugfit_ranking *line, int32_t column, int32_t most) {
  const snugfit_detect_params *p = d->p;
  int32_t kept = 0;
  for (line->after = -1;; line->after = line->ranks[p->batch - 1]) {
    const int32_t found = d->rank(line);
    for (int32_t i = 0; i < found; ++i) {
      const int32_t anchor = line->ranks[i];
      snugfit_locate_box(&d->boxes, anchor, &d->kept[kept]);
      if (snugfit_overlaps(&d->kept[kept], d->kept, kept, p->most_overlap)) continue;
      if (!p->per_class) {
        d->picks[d->count++] = anchor;
      } else if (!snugfit_admit(type, d, anchor * p->columns + column)) {
        return;
      }
      if (++kept == most) return;
    }
    if (found < p->batch) return;
  }
}

SNUGFIT_INLINED void snugfit_detect(snugfit_element type, snugfit_detection *d, void *boxes,
                                    float *classes, float *scores, float *number) {
  const snugfit_detect_params *p = d->p;
  const int32_t size = snugfit_size_of(type), skipped = p->columns - p->classes;
  int32_t floor, *const ranks = d->picks + p->most;
  snugfit_put(size == 4 ? SNUGFIT_OF_INT32 : type, &floor, p->floor);
  snugfit_ranking line = {.length = p->anchors,
                          .step = p->per_class ? p->columns * size : size,
                          .floor = p->has_floor ? &floor : NULL,
                          .ranks = ranks,
                          .most = p->batch,
                          .pitch = 1};
  const int32_t listed = snugfit_smaller(p->listings, p->classes);
  uint8_t *best = (uint8_t *)(ranks + p->batch);
  for (int32_t anchor = 0; !p->per_class && anchor < p->anchors; ++anchor) {
    const uint8_t *row = d->scores + (anchor * p->columns + skipped) * size;
    snugfit_store_largest(type, best + anchor * size, row, p->classes);
  }
  for (int32_t column = skipped; column < (p->per_class ? p->columns : skipped + 1); ++column) {
    line.values = p->per_class ? d->scores + column * size : best;
    if (d->count == p->most) line.floor = d->scores + d->picks[p->most - 1] * size;
    snugfit_suppress(type, d, &line, column, p->per_class ? p->per_class : p->most);
  }

  memset(classes, 0, p->sizes[1]), memset(scores, 0, p->sizes[2]), memset(number, 0, p->sizes[3]);
  const int32_t used = d->count * p->listings * (int32_t)sizeof *d->kept;
  memset((uint8_t *)boxes + used, 0, p->sizes[0] - used);
  *number = (float)d->count;
  /* From the last, since a box moves on to make room for the listings of those before it. */
  for (int32_t n = d->count; n-- > 0;) {
    const int32_t anchor = p->per_class ? d->picks[n] / p->columns : d->picks[n];
    const int32_t first = anchor * p->columns + skipped;
    if (p->per_class) {
      snugfit_locate_box(&d->boxes, anchor, &d->kept[n]);
      ranks[0] = d->picks[n] - first;
    } else {
      const snugfit_ranking row = {.values = d->scores + first * size,
                                   .length = p->classes,
                                   .step = size,
                                   .after = -1,
                                   .ranks = ranks,
                                   .most = listed,
                                   .pitch = 1};
      d->rank(&row);
    }
    for (int32_t i = p->listings, slot = (n + 1) * i - 1; i-- > 0; --slot) {
      if (i >= listed) {
        memset(&d->kept[slot], 0, sizeof *d->kept);
        continue;
      }
      d->kept[slot] = d->kept[n];
      classes[slot] = (float)ranks[i];
      scores[slot] = snugfit_decoded(&p->scores, d->scores, first + ranks[i]);
    }
  }
}

#define SNUGFIT_DETECT_KERNEL(name, type)                                                 \
  typedef snugfit_detect_params name##_params;                                            \
  SNUGFIT_RANKER(name##_line, type)                                                       \
                                                                                          \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end,            \
                           const void *offsets, const void *input, const void *anchors,   \
                           const void *levels, void *scratch, void *boxes, void *classes, \
                           void *scores, void *number) {                                  \
    snugfit_detection d = {                                                               \
        p, name##_line, {&p->code, offsets, anchors, levels}, input, boxes, scratch, 0};  \
    (void)first, (void)end;                                                               \
    snugfit_detect(type, &d, boxes, classes, scores, number);                             \
  }

#endif
