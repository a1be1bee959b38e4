/* Running sums of plain integers along each line, which wrap. The output may be the input. */
#include "common/plain.h"
#include "reduction/scan.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_scan scan;
  int32_t exclusive, reverse;
  snugfit_plain type;
} snugfit_cumulate_plain_params;

SNUGFIT_KERNEL void snugfit_cumulate_plain(const snugfit_cumulate_plain_params *p, int32_t first,
                                           int32_t end, const void *input, void *output) {
  const snugfit_scan scan = p->scan;
  for (int32_t y = first; y < end; ++y) {
    const void *from = snugfit_read_row(input, p->input, y);
    void *to = snugfit_write_row(output, p->output, y);
    for (int32_t number = 0; number < scan.count; ++number) {
      const int32_t start = snugfit_scan_start(scan, number);
      uint64_t sum = 0;
      for (int32_t i = 0; i < scan.length; ++i) {
        const int32_t at = start + (p->reverse ? scan.length - 1 - i : i) * scan.step;
        const uint64_t next = sum + (uint64_t)snugfit_load_plain(p->type, from, at);
        snugfit_store_plain(p->type, to, at, p->exclusive ? sum : next);
        sum = next;
      }
    }
  }
}
