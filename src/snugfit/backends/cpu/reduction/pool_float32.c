/* float32 pooling of one image. */
#include "reduction/statistic_float32.h"

typedef SNUGFIT_POOL_TABLE(snugfit_statistic_float32) snugfit_pool_float32_params;

SNUGFIT_KERNEL void snugfit_pool_float32(const snugfit_pool_float32_params *p, int32_t first,
                                         int32_t end, const void *input, void *output) {
  const int32_t channels = p->channels, kind = p->statistic.kind;
  const int32_t step = p->horizontal.dilation * channels;
  for (int32_t y = first; y < end; ++y) {
    const snugfit_cover rows = snugfit_dilated_cover_at(&p->vertical, y);
    float *to = snugfit_write_row(output, p->output, y);
    for (int32_t x = 0; x < p->width; ++x, to += channels) {
      const snugfit_cover columns = snugfit_dilated_cover_at(&p->horizontal, x);
      const int32_t terms = rows.terms * columns.terms;
      const float start = snugfit_start_float32(kind, terms - rows.count * columns.count);
      for (int32_t c = 0; c < channels; ++c) {
        const float *corner = (const float *)input + columns.first * channels + c;
        float total = start;
        for (int32_t tap = 0; tap < rows.count; ++tap) {
          const int32_t row = rows.first + tap * p->vertical.dilation;
          const float *from = snugfit_read_row(corner, p->input, row);
          total = snugfit_fold_float32(kind, total, from, columns.count, step);
        }
        to[c] = snugfit_conclude_float32(&p->statistic, total, terms);
      }
    }
  }
}
