/* A detector's boxes: where they lie, and how they overlap. */
#ifndef SNUGFIT_BOXES_H
#define SNUGFIT_BOXES_H

#include <math.h>

#include "common/lanes.h"

typedef struct {
  float top, left, bottom, right;
} snugfit_bounds;

/* How real numbers are stored. */
typedef struct {
  int32_t type; /* a snugfit_element */
  int32_t zero;
  float scale;
} snugfit_coding;

typedef struct {
  snugfit_coding offsets, anchors;
  int32_t width;  /* of a row of offsets */
  int32_t listed; /* the anchors are bytes that index the levels */
  float divisors[4];
} snugfit_box_code;

typedef struct {
  const snugfit_box_code *code;
  const void *offsets, *anchors;
  const float *levels;
} snugfit_boxes;

SNUGFIT_OUTLINED float snugfit_decoded(const snugfit_coding *coding, const void *from, int32_t i) {
  const snugfit_element type = (snugfit_element)coding->type;
  if (type == SNUGFIT_OF_FLOAT32) return ((const float *)from)[i];
  const int32_t stored = snugfit_get(type, (const uint8_t *)from + i * snugfit_size_of(type));
  return (float)(stored - coding->zero) * coding->scale;
}

/* In double precision, as the interpreters have it: a last bit can decide a suppression. Only the
 * few boxes that are looked at pay for that. */
SNUGFIT_OUTLINED void snugfit_locate_box(const snugfit_boxes *boxes, int32_t row,
                                         snugfit_bounds *to) {
  const snugfit_box_code *code = boxes->code;
  float centres[2], halves[2];
  for (int32_t axis = 0; axis < 2; ++axis) {
    double offset[2], anchor[2]; /* the centre's and the length's */
    for (int32_t n = 0, i = axis; n < 2; ++n, i += 2) {
      offset[n] = (double)snugfit_decoded(&code->offsets, boxes->offsets, row * code->width + i) /
                  (double)code->divisors[i];
      anchor[n] =
          (double)(code->listed ? boxes->levels[((const uint8_t *)boxes->anchors)[4 * row + i]]
                                : snugfit_decoded(&code->anchors, boxes->anchors, 4 * row + i));
    }
    centres[axis] = (float)(offset[0] * anchor[1] + anchor[0]);
    halves[axis] = (float)(exp(offset[1]) / 2 * anchor[1]);
  }
  to->top = centres[0] - halves[0], to->bottom = centres[0] + halves[0];
  to->left = centres[1] - halves[1], to->right = centres[1] + halves[1];
}

static inline float snugfit_box_area(const snugfit_bounds *box) {
  return (box->bottom - box->top) * (box->right - box->left);
}

/* The length that two intervals share, which is negative if they are apart. */
static inline float snugfit_shared(float start, float end, float other_start, float other_end) {
  return (other_end < end ? other_end : end) - (start < other_start ? other_start : start);
}

/* Whether its intersection over union with any of the others is more than `most`. */
SNUGFIT_OUTLINED int snugfit_overlaps(const snugfit_bounds *box, const snugfit_bounds *others,
                                      int32_t count, float most) {
  const float area = snugfit_box_area(box);
  for (; count > 0; --count, ++others) {
    const float height = snugfit_shared(others->top, others->bottom, box->top, box->bottom);
    if (!(height > 0.0f)) continue;
    const float width = snugfit_shared(others->left, others->right, box->left, box->right);
    if (!(width > 0.0f)) continue;
    const float both = height * width;
    if (both / (snugfit_box_area(others) + area - both) > most) return 1;
  }
  return 0;
}

#endif
