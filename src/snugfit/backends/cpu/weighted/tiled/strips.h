/* The one walk over a layer's windows, for every number type and every kind of run.
 *
 * It cuts a call's pixels into strips: evenly spaced pixels, along a row or down a column, whose
 * windows meet the image with the same taps. Padding is never read, so no scratch is needed. Each
 * block of channels then goes along the strip in tiles, and takes the pixels that are left singly.
 * A sum gets its products in the same order, whatever tile it is in.
 *
 * `filters` has a record for each block: a snugfit_block, the number type's constants, and weights
 * [row][column][depth][lane]. So groups, slices and a last block that repeats some channels are all
 * a matter of that table.
 */
#ifndef SNUGFIT_STRIPS_H
#define SNUGFIT_STRIPS_H

#include "weighted/filter.h"
#include "weighted/tiled/runs.h"

typedef struct {
  uint32_t input, output; /* bytes before its first channel, in a pixel of each */
} snugfit_block;

typedef struct {
  snugfit_filter_axis vertical, horizontal;
  int32_t input_pixel, output_pixel; /* in bytes, like all sizes here */
  int32_t depth;                     /* steps for each tap */
  int32_t joined;                    /* one run takes all the taps of a row of the filter */
  int32_t flat;                      /* each pixel is its own window, so strips can cross rows */
  int32_t blocks, record, head, tap; /* `head` is a record's part before its weights */
  int32_t spaced, spacing; /* whether a block's results are not adjacent, and their step */
} snugfit_tiling;

/* The addresses of a strip's pixels in a ring. They run on past its `end`, and are wrapped when
 * they are used. Once is enough, since the ring holds all that a call touches. */
typedef struct {
  uintptr_t first, step;
  uintptr_t limit; /* a tile that starts here or later needs wrapping */
  uintptr_t end, size;
} snugfit_places;

/* A window's runs go down its lines, and unless its taps are joined, do so for each column. */
typedef struct {
  snugfit_places values, results; /* the former at each pixel's first tap inside the image */
  uintptr_t line_step, column_step;
  int32_t columns, count;         /* the latter is the steps in a run */
  int32_t skip, span;             /* weights before the first run, and to the last line's end */
  int32_t line_skip, column_skip; /* from the end of a run's weights to the next one's */
  int32_t tiles;
  const snugfit_tiling *tiling;
  const uint8_t *filters;
  const void *bounds;
} snugfit_pixel_strip;

/* The strip is volatile so that the compiler reads a field where it is needed. Otherwise it copies
 * them all, and what it derives from them, to the stack for each tile. */
typedef void snugfit_tiles(const volatile snugfit_pixel_strip *strip);

/* Points to the places of a tile's pixels, from `*first` on. It may wrap that too. */
SNUGFIT_INLINED void snugfit_point(uint8_t **pointers, int pixels, uintptr_t *first,
                                   const volatile snugfit_places *places) {
  const uintptr_t limit = places->limit, step = pixels > 1 ? places->step : 0;
  if (SNUGFIT_RARELY(*first >= limit)) {
    const uintptr_t end = places->end, size = places->size;
    if (pixels > 1 && SNUGFIT_RARELY(*first < end)) {
      SNUGFIT_EACH(i, pixels) {
        const uintptr_t place = *first + i * step;
        pointers[i] = (uint8_t *)(place < end ? place : place - size);
      }
      return;
    }
    *first -= size;
  }
  SNUGFIT_EACH(i, pixels) pointers[i] = (uint8_t *)(*first + i * step);
}

/* Copies one pixel's results for a block, each of `size` bytes, to places `spacing` apart. */
SNUGFIT_INLINED void snugfit_space_out(uint8_t *to, const void *from, int lanes, size_t size,
                                       int32_t spacing) {
  SNUGFIT_EACH(j, lanes) {
    if (size == sizeof(float)) *(float *)(to + j * spacing) = ((const float *)from)[j];
    if (size == sizeof(int16_t)) *(int16_t *)(to + j * spacing) = ((const int16_t *)from)[j];
  }
}

/* Defines `name`, a snugfit_tiles. See SNUGFIT_TILED_KERNEL for the other arguments. */
#define SNUGFIT_TILES(name, pixels, lanes, own, sum, result, run, finish)                         \
  SNUGFIT_OUTLINED void name(const volatile snugfit_pixel_strip *s) {                             \
    const uint8_t *record = s->filters;                                                           \
    for (int32_t blocks = s->tiling->blocks; blocks > 0; --blocks, record += s->tiling->record) { \
      const snugfit_block *const block = (const snugfit_block *)record;                           \
      uintptr_t from = s->values.first + block->input, to = s->results.first + block->output;     \
      int32_t tiles = s->tiles;                                                                   \
      do {                                                                                        \
        sum sums[SNUGFIT_MOST_SUMS];                                                              \
        uint8_t *places[SNUGFIT_MOST_PIXELS];                                                     \
        SNUGFIT_EACH(i, SNUGFIT_MOST_SUMS) sums[i] = (sum){0};                                    \
        const uint8_t *weights = record + s->skip;                                                \
        uintptr_t top = from;                                                                     \
        for (int32_t columns = s->columns; columns; top += s->column_step) {                      \
          const uint8_t *const last = weights + s->span;                                          \
          for (uintptr_t line = top;; line += s->line_step, weights += s->line_skip) {            \
            snugfit_point(places, pixels, &line, &s->values);                                     \
            run(sums, pixels, lanes, places, &weights, s->count, own ? s->column_step : 0);       \
            if (weights == last) break;                                                           \
          }                                                                                       \
          if (own || !SNUGFIT_RARELY(--columns)) break;                                           \
          weights += s->column_skip;                                                              \
        }                                                                                         \
        result adjacent[SNUGFIT_MOST_PIXELS][lanes];                                              \
        const int spaced = (own || lanes == 2) && s->tiling->spaced;                              \
        if (SNUGFIT_RARELY(spaced)) {                                                             \
          SNUGFIT_EACH(i, pixels) places[i] = (uint8_t *)adjacent[i];                             \
        } else {                                                                                  \
          snugfit_point(places, pixels, &to, &s->results);                                        \
        }                                                                                         \
        finish(sums, pixels, lanes, block + 1, s->bounds, places);                                \
        if (SNUGFIT_RARELY(spaced)) {                                                             \
          snugfit_point(places, pixels, &to, &s->results);                                        \
          SNUGFIT_EACH(i, pixels) {                                                               \
            snugfit_space_out(places[i], adjacent[i], lanes, sizeof(result), s->tiling->spacing); \
          }                                                                                       \
        }                                                                                         \
        from += pixels * s->values.step, to += pixels * s->results.step;                          \
      } while (--tiles);                                                                          \
    }                                                                                             \
  }

/* A kernel's two ways along a strip. A tile has 2^shift pixels. */
typedef struct {
  snugfit_tiles *tiles, *singles;
  int32_t shift;
} snugfit_tilers;

SNUGFIT_INLINED void snugfit_start_places(snugfit_places *places, uintptr_t first, int32_t pixels) {
  places->first = first, places->limit = places->end - (uintptr_t)(pixels - 1) * places->step;
}

/* A strip of so many `pixels`, from the given addresses on. */
SNUGFIT_OUTLINED void snugfit_take_strip(snugfit_pixel_strip *s, const snugfit_tilers *tilers,
                                         uintptr_t from, uintptr_t to, int32_t pixels) {
  const int32_t tile = 1 << tilers->shift, tiled = pixels & -tile;
  if (tiled) {
    snugfit_start_places(&s->values, from, tile), snugfit_start_places(&s->results, to, tile);
    s->tiles = pixels >> tilers->shift;
    tilers->tiles(s);
  }
  if (pixels != tiled) {
    snugfit_start_places(&s->values, from + (uintptr_t)tiled * s->values.step, 1);
    snugfit_start_places(&s->results, to + (uintptr_t)tiled * s->results.step, 1);
    s->tiles = pixels - tiled;
    tilers->singles(s);
  }
}

/* How many outputs have the same taps as this one, itself included, up to `most`. */
static inline int32_t snugfit_count_alike(const snugfit_filter_axis *axis, snugfit_taps taps,
                                          int32_t most) {
  if (most == 1 || taps.first == taps.end) return 1;
  int32_t room = axis->inputs - 1 - (taps.origin + (taps.end - 1) * axis->dilation);
  if (taps.first)
    room = snugfit_smaller(room, -1 - taps.origin - (taps.first - 1) * axis->dilation);
  return snugfit_smaller((int32_t)((uint32_t)room / (uint32_t)axis->stride) + 1, most);
}

/* Sets the strip's runs, for windows with these taps. */
static inline void snugfit_set_runs(snugfit_pixel_strip *s, snugfit_taps rows,
                                    snugfit_taps columns) {
  const snugfit_tiling *const p = s->tiling;
  const int32_t lines = rows.end - rows.first, taps = lines ? columns.end - columns.first : 0;
  const int32_t line = p->horizontal.size * p->tap, joined = p->joined ? taps : 1;
  s->columns = p->joined ? taps > 0 : taps, s->count = joined * p->depth;
  s->skip = p->head + (taps ? rows.first * line + columns.first * p->tap : 0);
  s->line_skip = line - joined * p->tap;
  s->span = lines * line - s->line_skip;
  s->column_skip = p->tap - s->span;
}

/* Rows that have the same taps. The steps are from each to the next. */
typedef struct {
  snugfit_taps taps;
  int32_t height;
  uintptr_t from, from_step, to, to_step;
} snugfit_alike_rows;

static inline void snugfit_walk_columns(snugfit_pixel_strip *s, const snugfit_tilers *tilers,
                                        const snugfit_alike_rows *rows) {
  const snugfit_tiling *const p = s->tiling;
  const snugfit_filter_axis *const axis = &p->horizontal;
  const int32_t height = p->flat ? 1 : rows->height, tile = 1 << tilers->shift;
  const uintptr_t from_step = (uintptr_t)axis->stride * (uintptr_t)p->input_pixel;
  const uintptr_t to_step = (uintptr_t)p->output_pixel;
  for (int32_t x = 0, width; x < axis->outputs; x += width) {
    const snugfit_taps taps = snugfit_taps_of(axis, x);
    const int32_t column = taps.origin + taps.first * axis->dilation;
    const uintptr_t from = rows->from + (uintptr_t)column * (uintptr_t)p->input_pixel;
    const uintptr_t to = rows->to + (uintptr_t)x * to_step;
    snugfit_set_runs(s, rows->taps, taps);
    width =
        p->flat ? axis->outputs * rows->height : snugfit_count_alike(axis, taps, axis->outputs - x);

    /* Columns that each row would have left over make strips of their own, given the height. */
    const int32_t across = height < tile ? width : width & -tile;
    s->values.step = from_step, s->results.step = to_step;
    for (uintptr_t y = 0; across && y < (uintptr_t)height; ++y) {
      snugfit_take_strip(s, tilers, from + y * rows->from_step, to + y * rows->to_step, across);
    }
    s->values.step = rows->from_step, s->results.step = rows->to_step;
    for (uintptr_t n = (uintptr_t)across; n < (uintptr_t)width; ++n) {
      snugfit_take_strip(s, tilers, from + n * from_step, to + n * to_step, height);
    }
  }
}

/* The strip comes with its tiling, filters and bounds. */
SNUGFIT_OUTLINED void snugfit_walk_rows(snugfit_pixel_strip *s, const snugfit_tilers *tilers,
                                        const void *input, snugfit_rows input_rows, void *output,
                                        snugfit_rows output_rows, int32_t first, int32_t end) {
  const snugfit_tiling *const p = s->tiling;
  const snugfit_filter_axis *const axis = &p->vertical;
  s->values.size = (uintptr_t)(input_rows.slots * input_rows.bytes);
  s->results.size = (uintptr_t)(output_rows.slots * output_rows.bytes);
  s->values.end = (uintptr_t)input + s->values.size;
  s->results.end = (uintptr_t)output + s->results.size;
  s->line_step = (uintptr_t)axis->dilation * (uintptr_t)input_rows.bytes;
  s->column_step = (uintptr_t)p->horizontal.dilation * (uintptr_t)p->input_pixel;
  snugfit_alike_rows rows;
  rows.from_step = (uintptr_t)axis->stride * (uintptr_t)input_rows.bytes;
  rows.to_step = (uintptr_t)output_rows.bytes;
  for (int32_t y = first; y < end; y += rows.height) {
    const snugfit_taps taps = rows.taps = snugfit_taps_of(axis, y);
    const int32_t top = taps.first < taps.end ? taps.origin + taps.first * axis->dilation : 0;
    rows.height = snugfit_count_alike(axis, taps, end - y);
    rows.from = (uintptr_t)snugfit_read_row(input, input_rows, top);
    rows.to = (uintptr_t)snugfit_write_row(output, output_rows, y);
    snugfit_walk_columns(s, tilers, &rows);
  }
}

/* Defines the kernel `name`, whose tiles are 1, 2 or 4 `pixels` by `lanes`. `own` says whether its
 * `run` is of that kind. `finish` makes a tile's results from its sums, a block's constants and
 * the bounds, whose type is `limits`. */
#define SNUGFIT_TILED_KERNEL(name, pixels, lanes, own, sum, result, limits, run, finish)          \
  typedef struct {                                                                                \
    snugfit_rows input, output;                                                                   \
    snugfit_tiling tiling;                                                                        \
    limits bounds;                                                                                \
  } name##_params;                                                                                \
  SNUGFIT_TILES(name##_tiles, pixels, lanes, own, sum, result, run, finish)                       \
  SNUGFIT_TILES(name##_singles, 1, lanes, own, sum, result, run, finish)                          \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           const void *filters, void *output) {                                   \
    const snugfit_tilers tilers = {pixels > 1 ? name##_tiles : name##_singles, name##_singles,    \
                                   pixels / 2};                                                   \
    snugfit_pixel_strip strip;                                                                    \
    strip.tiling = &p->tiling, strip.filters = filters, strip.bounds = &p->bounds;                \
    snugfit_walk_rows(&strip, &tilers, input, p->input, output, p->output, first, end);           \
  }

#endif
