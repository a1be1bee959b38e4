/* The loop over the tiles of a strip, for every number type and every kind of run.
 *
 * A strip is evenly spaced pixels whose windows meet the image with the same taps. Each block of
 * channels goes along all of it in turn, so that its weights stay in any cache. A sum gets its
 * products in the same order whatever tile it is in.
 *
 * A block has a record: a snugfit_block, the number type's constants, and weights
 * [row][column][depth][lane]. So groups, slices and a last block that repeats some channels are all
 * a matter of the records.
 */
#ifndef SNUGFIT_TILES_H
#define SNUGFIT_TILES_H

#include "weighted/tiled/runs.h"

typedef struct {
  uint32_t input, output; /* bytes before its first channel, in a pixel of each */
} snugfit_block;

/* The addresses of a strip's pixels in a ring. They run on past its `end`, and are wrapped when
 * they are used. Once is enough, since the ring holds all that a call touches. */
typedef struct {
  uintptr_t first, step;
  uintptr_t limit; /* a tile that starts here or later needs wrapping */
  uintptr_t end, size;
} snugfit_places;

/* A window's products are added line by line. Where its taps are joined, it is one sweep of a run
 * for each line. Elsewhere each line is a sweep of a run for each tap. Steps, skips and sizes are
 * in bytes. */
typedef struct {
  snugfit_places values, results; /* the former at each pixel's first tap inside the image */
  uintptr_t line_step, column_step, run_step;
  uint32_t sweeps, sweep;       /* the latter counts them, and is 0 between tiles */
  int32_t count;                /* steps in a run */
  int32_t skip, span;           /* of a record before the first run, and on to a sweep's end */
  int32_t run_skip, sweep_skip; /* from the end of a run's weights to the next one's */
  int32_t three_by_three;       /* there are three lines, each a whole row of three taps */
  int32_t record;               /* the size of one */
  const void *bounds;
} snugfit_pixel_strip;

/* So many `tiles` for each of the `blocks`, of which there are some. The strip is volatile so that
 * the compiler reads a field where it is needed. Otherwise it copies them all, and what it derives
 * from them, to the stack for each tile. */
typedef void snugfit_tiles(volatile snugfit_pixel_strip *strip, int32_t tiles,
                           const uint8_t *records, int32_t blocks);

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

SNUGFIT_INLINED uint32_t snugfit_next_sweep(volatile snugfit_pixel_strip *s) {
  const uint32_t next = s->sweep + 1, sweep = next < s->sweeps ? next : 0;
  s->sweep = sweep;
  return sweep;
}

/* How many of the lines that are `left` a tile can go down before a ring may wrap. */
SNUGFIT_INLINED uint32_t snugfit_count_lines(const volatile snugfit_pixel_strip *s, uintptr_t line,
                                             uint32_t left) {
  const uintptr_t limit = s->values.limit, step = s->line_step;
  if (!SNUGFIT_RARELY(line + (left - 1) * step >= limit)) return left;
  return line < limit ? (uint32_t)((limit - 1 - line) / step) + 1 : 1;
}

#define SNUGFIT_DOWN 2 /* as `own`: each line is one value, and a run goes down the lines */

/* Defines `name`, a snugfit_tiles. A tile has `across` adjacent blocks of one pixel, or one block
 * of its `pixels`. `unrolled` spends code on 3x3 windows. For the rest, see SNUGFIT_TILED_KERNEL.
 */
#define SNUGFIT_TILES(name, pixels, across, lanes, own, unrolled, sum, result, run, finish)   \
  SNUGFIT_OUTLINED void name(volatile snugfit_pixel_strip *s, int32_t tiles,                  \
                             const uint8_t *record, int32_t blocks) {                         \
    do {                                                                                      \
      const snugfit_block *const block = (const snugfit_block *)record;                       \
      const uint8_t *const first = record + s->skip, *const first_end = first + s->span;      \
      uintptr_t from = s->values.first + block->input, to = s->results.first + block->output; \
      int32_t left = tiles;                                                                   \
      do {                                                                                    \
        sum sums[SNUGFIT_MOST_SUMS];                                                          \
        uint8_t *places[SNUGFIT_MOST_PIXELS];                                                 \
        const uint8_t *weights[across] = {first}, *last = first_end;                          \
        uintptr_t line = from;                                                                \
        SNUGFIT_EACH(i, SNUGFIT_MOST_SUMS) sums[i] = (sum){0};                                \
        if (own == SNUGFIT_DOWN) {                                                            \
          while (*weights != last) {                                                          \
            snugfit_point(places, pixels, &line, &s->values);                                 \
            const uint32_t lines = (uint32_t)(last - *weights) / (lanes * sizeof(float));     \
            const uint32_t count = snugfit_count_lines(s, line, lines);                       \
            run(sums, pixels, lanes, places, weights, (int32_t)count, s->line_step);          \
            line += count * s->line_step;                                                     \
          }                                                                                   \
        } else if (unrolled && !SNUGFIT_RARELY(!s->three_by_three)) {                         \
          const uintptr_t line_step = s->line_step, column_step = s->column_step;             \
          SNUGFIT_EACH(n, 3) {                                                                \
            snugfit_point(places, pixels, &line, &s->values);                                 \
            run(sums, pixels, lanes, places, weights, 3, column_step);                        \
            line += line_step;                                                                \
          }                                                                                   \
        } else if (!SNUGFIT_RARELY(first == last)) {                                          \
          for (;;) {                                                                          \
            const int32_t apart = across > 1 ? s->record : 0;                                 \
            SNUGFIT_EACH(i, across - 1) weights[i + 1] = weights[i] + apart;                  \
            snugfit_point(places, pixels, &line, &s->values);                                 \
            run(sums, pixels, lanes, places, weights, s->count, own ? s->column_step : 0);    \
            if (*weights != last) {                                                           \
              const uintptr_t run_step = s->run_step;                                         \
              *weights += s->run_skip, line += run_step;                                      \
            } else if (!own && SNUGFIT_RARELY(s->sweeps > 1) && snugfit_next_sweep(s)) {      \
              line = from + s->sweep * s->line_step, *weights += s->sweep_skip;               \
              last = *weights + s->span;                                                      \
            } else {                                                                          \
              break;                                                                          \
            }                                                                                 \
          }                                                                                   \
        }                                                                                     \
        snugfit_point(places, pixels, &to, &s->results);                                      \
        const int32_t apart = across > 1 ? s->record : 0;                                     \
        const void *const bounds = s->bounds;                                                 \
        SNUGFIT_EACH(i, across) {                                                             \
          finish(sums + i * lanes * sizeof(int32_t) / sizeof(sum), pixels, lanes,             \
                 record + i * apart + sizeof *block, bounds, places);                         \
          places[0] += lanes * sizeof(result);                                                \
        }                                                                                     \
        from += pixels * s->values.step, to += pixels * s->results.step;                      \
      } while (--left);                                                                       \
      record += across * s->record;                                                           \
    } while (blocks -= across);                                                               \
  }

#endif
