/* What pools and reductions of every type share.
 *
 * Each keeps a total for every result. It starts the total, folds elements into it in the order of
 * their addresses, and concludes the result from it.
 */
#ifndef SNUGFIT_STATISTIC_H
#define SNUGFIT_STATISTIC_H

#include "common/nest.h"

typedef enum {
  SNUGFIT_MAXIMUM,
  SNUGFIT_AVERAGE,
  SNUGFIT_SCALED_SUM,
  SNUGFIT_MINIMUM,
  SNUGFIT_SUM,
  SNUGFIT_PRODUCT,
  SNUGFIT_TRUNCATED_AVERAGE,
  SNUGFIT_MAXIMUM_OR_NAN, /* the plain ones skip NaN */
  SNUGFIT_MINIMUM_OR_NAN
} snugfit_statistic_kind;

/* A window that slides along `length` cells. `before` and `after` them lie real zeros, and beyond
 * those padding, which does not count.
 */
typedef struct {
  int32_t size, stride, dilation, pad;
  int32_t length, before, after;
} snugfit_slide;

/* A window covers `count` cells from `first`, and `terms` with the zeros. */
typedef struct {
  int32_t first, count, terms;
} snugfit_cover;

/* For a dilation of one. */
static inline snugfit_cover snugfit_cover_at(const snugfit_slide *slide, int32_t position) {
  int32_t start = position * slide->stride - slide->pad, end = start + slide->size;
  snugfit_cover cover = {start, slide->size, slide->size};
  if (start >= 0 && end <= slide->length) return cover;
  if (start < -slide->before) start = -slide->before;
  if (end > slide->length + slide->after) end = slide->length + slide->after;
  cover.terms = end - start;
  if (start < 0) start = 0;
  if (end > slide->length) end = slide->length;
  cover.first = start < end ? start : 0;
  cover.count = start < end ? end - start : 0;
  return cover;
}

/* How many of the window's taps lie less than `distance` past its first. */
static inline int32_t snugfit_taps_within(const snugfit_slide *slide, int32_t distance) {
  const int32_t taps = distance > 0 ? (distance - 1) / slide->dilation + 1 : 0;
  return taps < slide->size ? taps : slide->size;
}

static inline snugfit_cover snugfit_dilated_cover_at(const snugfit_slide *slide, int32_t position) {
  const int32_t start = position * slide->stride - slide->pad;
  const int32_t skipped = snugfit_taps_within(slide, -start);
  snugfit_cover cover;
  cover.count = snugfit_taps_within(slide, slide->length - start) - skipped;
  cover.first = cover.count > 0 ? start + skipped * slide->dilation : 0;
  cover.terms = snugfit_taps_within(slide, slide->length + slide->after - start) -
                snugfit_taps_within(slide, -slide->before - start);
  return cover;
}

/* Each kernel's table, which differs between the types only in its statistic. */
#define SNUGFIT_POOL_TABLE(statistic_type)       \
  struct {                                       \
    snugfit_rows input, output;                  \
    snugfit_slide vertical, horizontal;          \
    int32_t width, channels; /* of the output */ \
    statistic_type statistic;                    \
  }

#define SNUGFIT_REDUCE_TABLE(statistic_type)                                                     \
  struct {                                                                                       \
    snugfit_rows input, output;                                                                  \
    snugfit_nest kept;   /* over the results; steps in the input and output, of one in a line */ \
    snugfit_nest folded; /* over the elements of a result */                                     \
    int32_t terms;       /* how many those are */                                                \
    statistic_type statistic;                                                                    \
  }

#define SNUGFIT_ACCUMULATE_TABLE(statistic_type)                                                  \
  struct {                                                                                        \
    snugfit_rows input;                                                                           \
    snugfit_nest kept;   /* over the totals; steps in the row and the totals, of one in a line */ \
    snugfit_nest folded; /* over the elements that a row has for a total */                       \
    statistic_type statistic;                                                                     \
  }

#define SNUGFIT_FINISH_TABLE(statistic_type) \
  struct {                                   \
    int32_t count; /* of totals */           \
    int32_t terms; /* elements in each */    \
    statistic_type statistic;                \
  }

#endif
