/* int8 average and maximum pooling of one image. */
#include "rows.h"
#include "statistic_int8.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_slide vertical, horizontal;
  int32_t width, channels; /* of the output */
  snugfit_statistic_int8 statistic;
} snugfit_pool_int8_params;

/* Up to SNUGFIT_STACK_LANES channels of a pixel. `corner` is their first column in slot 0. */
static inline void snugfit_pool_int8_lanes(const snugfit_pool_int8_params *p, const int8_t *corner,
                                           snugfit_cover rows, snugfit_cover columns, int32_t lanes,
                                           int8_t *to) {
  const snugfit_statistic_int8 *statistic = &p->statistic;
  const int32_t terms = rows.terms * columns.terms;
  const int32_t start = snugfit_start_int8(statistic, terms - rows.count * columns.count);
#ifdef __ARM_FEATURE_MVE
  /* A maximum needs no wider totals, so all the lanes fit one vector. */
  if (statistic->kind == SNUGFIT_MAXIMUM) {
    const mve_pred16_t active = vctp8q((uint32_t)lanes);
    int8x16_t largest = vdupq_n_s8((int8_t)snugfit_larger(start, statistic->low));
    for (int32_t y = rows.first; y < rows.first + rows.count; ++y) {
      const int8_t *from = snugfit_read_row(corner, p->input, y);
      for (int32_t x = 0; x < columns.count; ++x) {
        largest = vmaxq_s8(largest, vldrbq_z_s8(from + x * p->channels, active));
      }
    }
    vstrbq_p_s8(to, vminq_s8(largest, vdupq_n_s8((int8_t)statistic->high)), active);
    return;
  }
#endif
  int32_t totals[SNUGFIT_STACK_LANES];
  for (int32_t lane = 0; lane < lanes; ++lane) totals[lane] = start;
  for (int32_t y = rows.first; y < rows.first + rows.count; ++y) {
    const int8_t *from = snugfit_read_row(corner, p->input, y);
    snugfit_fold_int8(statistic->kind, totals, lanes, from, columns.count, p->channels);
  }
  snugfit_conclude_int8(statistic, totals, lanes, terms, to);
}

SNUGFIT_KERNEL void snugfit_pool_int8(const snugfit_pool_int8_params *p, int32_t first, int32_t end,
                                      const void *input, void *output) {
  const int32_t channels = p->channels;
  for (int32_t y = first; y < end; ++y) {
    const snugfit_cover rows = snugfit_cover_at(&p->vertical, y);
    int8_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t x = 0; x < p->width; ++x, to += channels) {
      const snugfit_cover columns = snugfit_cover_at(&p->horizontal, x);
      const int8_t *corner = (const int8_t *)input + columns.first * channels;
      for (int32_t c = 0; c < channels; c += SNUGFIT_STACK_LANES) {
        const int32_t lanes =
            channels - c < SNUGFIT_STACK_LANES ? channels - c : SNUGFIT_STACK_LANES;
        snugfit_pool_int8_lanes(p, corner + c, rows, columns, lanes, to + c);
      }
    }
  }
}
