/* Running float32 sums along each line. The output may be the input. */
#include "reduction/scan.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_scan scan;
  int32_t exclusive, reverse;
} snugfit_cumulate_float32_params;

SNUGFIT_KERNEL void snugfit_cumulate_float32(const snugfit_cumulate_float32_params *p,
                                             int32_t first, int32_t end, const void *input,
                                             void *output) {
  const snugfit_scan scan = p->scan;
  for (int32_t y = first; y < end; ++y) {
    const float *from = snugfit_read_row(input, p->input, y);
    float *to = snugfit_write_row(output, p->output, y);
    for (int32_t number = 0; number < scan.count; ++number) {
      const int32_t start = snugfit_scan_start(scan, number);
      float sum = 0.0f;
      for (int32_t i = 0; i < scan.length; ++i) {
        const int32_t at = start + (p->reverse ? scan.length - 1 - i : i) * scan.step;
        const float next = sum + from[at];
        to[at] = p->exclusive ? sum : next;
        sum = next;
      }
    }
  }
}
