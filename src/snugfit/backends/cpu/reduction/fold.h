/* The maxima or sums of windows that slide over an image, without dilation. A reduction over any
 * but the last axis is such a pool too.
 *
 * A kernel that `accumulates` has one row of totals for its output, and folds every row into them.
 */
#ifndef SNUGFIT_FOLD_H
#define SNUGFIT_FOLD_H

#include "reduction/conclusion.h"
#include "reduction/patch.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_slide vertical, horizontal;
  int32_t width, channels;          /* of the output */
  int32_t inner_first, inner_count; /* the pixels whose windows lie within the input's columns */
  int32_t accumulates;              /* if so, the most rows at a time */
  snugfit_conclusion statistic;
} snugfit_fold_params;

typedef void snugfit_patch_function(const snugfit_pool_patch *patch, uint8_t *to,
                                    const uint8_t *from);

SNUGFIT_INLINED void snugfit_add_short_sums(uint8_t *totals, const uint8_t *sums, int32_t count) {
  SNUGFIT_MAP(SNUGFIT_OF_INT32, totals, SNUGFIT_OF_INT16, sums, count, 4,
              snugfit_add_s32(x, snugfit_load_lanes(SNUGFIT_OF_INT32, place, lanes)));
}

/* For sums of integers: as many pixels at a time as can wait, or else some channels of one. */
SNUGFIT_INLINED void snugfit_fold_by_stack(snugfit_method m, snugfit_patch_function *fold,
                                           const snugfit_fold_params *p, snugfit_pool_patch *patch,
                                           uint8_t *to, const uint8_t *from, int32_t terms) {
  int32_t words[SNUGFIT_WAITING_BYTES / 4];
  uint8_t *const totals = (uint8_t *)words;
  const int32_t room = SNUGFIT_WAITING_BYTES / snugfit_size_of(snugfit_total_type(m));
  const int32_t pixels = patch->pixels, channels = patch->channels, size = snugfit_size_of(m.type);
  const int32_t fitting = snugfit_larger(room / channels, 1);
  for (int32_t x = 0; x < pixels; x += patch->pixels) {
    patch->pixels = snugfit_smaller(pixels - x, fitting > 4 ? fitting & -4 : fitting);
    for (int32_t c = 0; c < channels; c += room) {
      patch->channels = snugfit_smaller(channels - c, room);
      fold(patch, totals, from + x * patch->pixel_step + c * size);
      const int32_t count = patch->pixels * patch->channels;
      if (m.folding == SNUGFIT_BY_SHORT_SUM && p->accumulates) {
        snugfit_add_short_sums(to, totals, count);
        to += 4 * count;
      } else {
        snugfit_conclude(m, &p->statistic, to, totals, count, terms);
        to += size * count;
      }
    }
  }
}

SNUGFIT_INLINED void snugfit_fold_image(snugfit_method m, snugfit_patch_function *fold,
                                        const snugfit_fold_params *p, int32_t first, int32_t end,
                                        const uint8_t *input, uint8_t *output) {
  const int32_t size = snugfit_size_of(m.type);
  const int32_t output_size = p->accumulates && snugfit_sums_wait(m) ? 4 : size;
  snugfit_pool_patch patch;
  patch.row_step = p->input.bytes, patch.ring = p->input.slots * p->input.bytes;
  patch.pixel_step = p->horizontal.stride * p->channels * size;
  patch.resumes = p->accumulates;
  for (int32_t y = first, taken; y < end; y += taken) {
    taken = p->accumulates ? snugfit_smaller(end - y, p->accumulates) : 1;
    const snugfit_cover rows =
        p->accumulates ? (snugfit_cover){y, taken, taken} : snugfit_cover_at(&p->vertical, y);
    uint8_t *to = p->accumulates ? output : snugfit_write_row(output, p->output, y);
    patch.top = snugfit_row(p->input, rows.first);
    for (int32_t x = 0; x < p->width;) {
      const snugfit_cover columns = snugfit_cover_at(&p->horizontal, x);
      const int32_t pixels = x == p->inner_first ? p->inner_count : 1, count = pixels * p->channels;
      const int32_t terms = rows.terms * columns.terms;
      const uint8_t *from = input + columns.first * p->channels * size;
      /* At a stride of one, neighbouring pixels are as good as more channels. */
      patch.pixels = p->horizontal.stride == 1 ? 1 : pixels;
      patch.channels = p->horizontal.stride == 1 ? count : p->channels;
      patch.rows = columns.count > 0 ? rows.count : 0;
      patch.columns = columns.count, patch.column_step = p->channels * size;
      /* The inner loop is the cheaper, so a window of one column goes through it. */
      if (columns.count == 1 && rows.count > 1 &&
          patch.top + rows.count * patch.row_step <= patch.ring) {
        patch.rows = 1, patch.columns = rows.count, patch.column_step = patch.row_step;
      }
      patch.start = p->accumulates
                        ? 0
                        : snugfit_start_of(m, &p->statistic, rows.count * columns.count, terms);
      if (m.folding == SNUGFIT_BY_SHORT_SUM || (snugfit_sums_wait(m) && !p->accumulates)) {
        snugfit_fold_by_stack(m, fold, p, &patch, to, from, terms);
      } else {
        fold(&patch, to, from);
        if (!snugfit_sums_wait(m) && !p->accumulates && snugfit_needs_concluding(&p->statistic)) {
          snugfit_conclude(m, &p->statistic, to, to, count, terms);
        }
      }
      x += pixels, to += count * output_size;
    }
  }
}

#define SNUGFIT_FOLDING_KERNEL(name, type, folding)                                               \
  typedef snugfit_fold_params name##_params;                                                      \
                                                                                                  \
  SNUGFIT_OUTLINED void name##_patch(const snugfit_pool_patch *patch, uint8_t *to,                \
                                     const uint8_t *from) {                                       \
    snugfit_fold_patch((snugfit_method){type, folding}, patch, to, from);                         \
  }                                                                                               \
                                                                                                  \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           void *output) {                                                        \
    snugfit_fold_image((snugfit_method){type, folding}, name##_patch, p, first, end, input,       \
                       output);                                                                   \
  }

#endif
