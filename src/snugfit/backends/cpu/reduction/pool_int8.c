/* int8 average and maximum pooling of one image. */
#include "reduction/statistic_int8.h"

typedef SNUGFIT_POOL_TABLE(snugfit_statistic_int8) snugfit_pool_int8_params;

/* One output pixel. `corner` is its window's first column in slot 0. */
typedef struct {
  const int8_t *corner;
  snugfit_cover rows, columns;
  int32_t start; /* of its totals */
} snugfit_pool_pixel;

/* A maximum needs no wider totals, so a vector holds a channel in every byte. Returns how many
 * channels that served. */
static inline int32_t snugfit_pool_packed(const snugfit_pool_int8_params *p,
                                          snugfit_pool_pixel pixel, int8_t *to) {
  const int32_t channels = p->channels;
  const snugfit_s8v lowest =
      snugfit_splat_s8((int8_t)snugfit_larger(pixel.start, p->statistic.low));
  const snugfit_s8v highest = snugfit_splat_s8((int8_t)p->statistic.high);
  int32_t c = 0;
  for (; c + SNUGFIT_S8_FEWEST <= channels; c += SNUGFIT_S8_LANES) {
    const snugfit_s8_mask active = snugfit_first_s8(channels - c);
    snugfit_s8v largest = lowest;
    for (int32_t y = 0; y < pixel.rows.count; ++y) {
      const int8_t *from = snugfit_read_row(pixel.corner + c, p->input, pixel.rows.first + y);
      for (int32_t x = 0; x < pixel.columns.count; ++x) {
        largest = snugfit_max_s8(largest, snugfit_load_s8(from + x * channels, active));
      }
    }
    snugfit_store_s8(to + c, snugfit_min_s8(largest, highest), active);
  }
  return SNUGFIT_S8_FEWEST == 1 ? channels : c;
}

static inline void snugfit_pool_int8_pixel(const snugfit_pool_int8_params *p, const int8_t *input,
                                           snugfit_cover rows, snugfit_cover columns, int8_t *to) {
  const int32_t channels = p->channels, kind = p->statistic.kind;
  const int32_t terms = rows.terms * columns.terms;
  const int32_t start = snugfit_start_int8(&p->statistic, terms - rows.count * columns.count);
  const snugfit_pool_pixel pixel = {input + columns.first * channels, rows, columns, start};
  int32_t c =
      kind == SNUGFIT_MAXIMUM && SNUGFIT_S8_LANES > 1 ? snugfit_pool_packed(p, pixel, to) : 0;
  for (; c < channels; c += SNUGFIT_STACK_LANES) {
    const int32_t lanes = channels - c < SNUGFIT_STACK_LANES ? channels - c : SNUGFIT_STACK_LANES;
    int32_t totals[SNUGFIT_STACK_LANES];
    for (int32_t lane = 0; lane < lanes; ++lane) totals[lane] = start;
    for (int32_t y = 0; y < rows.count; ++y) {
      const int8_t *from = snugfit_read_row(pixel.corner + c, p->input, rows.first + y);
      snugfit_fold_int8(kind, totals, lanes, from, columns.count, channels);
    }
    snugfit_conclude_int8(&p->statistic, totals, lanes, terms, to + c);
  }
}

SNUGFIT_KERNEL void snugfit_pool_int8(const snugfit_pool_int8_params *p, int32_t first, int32_t end,
                                      const void *input, void *output) {
  for (int32_t y = first; y < end; ++y) {
    const snugfit_cover rows = snugfit_cover_at(&p->vertical, y);
    int8_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t x = 0; x < p->width; ++x, to += p->channels) {
      snugfit_pool_int8_pixel(p, input, rows, snugfit_cover_at(&p->horizontal, x), to);
    }
  }
}
