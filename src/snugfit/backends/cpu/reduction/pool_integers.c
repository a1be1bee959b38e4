/* Pooling of one image of any integer type. */
#include "reduction/statistic_integers.h"

typedef SNUGFIT_POOL_TABLE(snugfit_statistic_integers) snugfit_pool_integers_params;

SNUGFIT_KERNEL void snugfit_pool_integers(const snugfit_pool_integers_params *p, int32_t first,
                                          int32_t end, const void *input, void *output) {
  const snugfit_statistic_integers *statistic = &p->statistic;
  const int32_t channels = p->channels, step = p->horizontal.dilation * channels;
  for (int32_t y = first; y < end; ++y) {
    const snugfit_cover rows = snugfit_dilated_cover_at(&p->vertical, y);
    void *to = snugfit_write_row(output, p->output, y);
    for (int32_t x = 0; x < p->width; ++x) {
      const snugfit_cover columns = snugfit_dilated_cover_at(&p->horizontal, x);
      const int32_t terms = rows.terms * columns.terms;
      const int64_t start = snugfit_start_integers(statistic, terms - rows.count * columns.count);
      for (int32_t c = 0; c < channels; ++c) {
        const int32_t corner = columns.first * channels + c;
        int64_t total = start;
        for (int32_t tap = 0; tap < rows.count; ++tap) {
          const int32_t row = rows.first + tap * p->vertical.dilation;
          const void *from = snugfit_read_row(input, p->input, row);
          total = snugfit_fold_integers(statistic, total, from, corner, columns.count, step);
        }
        snugfit_conclude_integers(statistic, total, terms, to, x * channels + c);
      }
    }
  }
}
