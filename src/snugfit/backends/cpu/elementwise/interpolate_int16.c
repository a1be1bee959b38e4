/* A function of int16 elements, from a table of knots. Where it bends too sharply for those, the
 * table goes on with a result for each input. The output may be the input.
 */
#include "common/piecewise.h"

typedef struct {
  snugfit_rows input, output;
  int32_t low, high;
  int32_t bend_first, bend_count;
} snugfit_interpolate_int16_params;

SNUGFIT_KERNEL void snugfit_interpolate_int16(const snugfit_interpolate_int16_params *p,
                                              int32_t first, int32_t end, const void *input,
                                              const void *table, void *output) {
  const int32_t count = p->output.bytes / 2, low = p->low, high = p->high;
  for (int32_t y = first; y < end; ++y) {
    const int16_t *from = snugfit_read_row(input, p->input, y);
    int16_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < count; ++i) {
      const int32_t at = from[i] - p->bend_first;
      const int32_t result = at >= 0 && at < p->bend_count
                                 ? ((const int16_t *)table)[SNUGFIT_KNOTS + at]
                                 : snugfit_between_knots(table, from[i]);
      to[i] = (int16_t)snugfit_clamp(result, low, high);
    }
  }
}
