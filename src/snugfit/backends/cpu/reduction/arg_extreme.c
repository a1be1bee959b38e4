/* The index of the first maximum or minimum of each line, for what arg_lanes.h does not take. */
#include "common/plain.h"
#include "reduction/scan.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_scan scan;
  snugfit_plain from, to; /* float32 is read as int32 */
  int32_t is_real, minimum;
} snugfit_arg_extreme_params;

static inline int32_t snugfit_extreme_index(const snugfit_arg_extreme_params *p, const void *from) {
  int64_t best = 0;
  int32_t index = 0;
  for (int32_t i = 0; i < p->scan.length; ++i) {
    int64_t rank = snugfit_load_plain(p->from, from, i * p->scan.step);
    if (p->is_real && (rank & INT32_MAX) > 0x7f800000) {
      /* NaN neither beats another value nor is beaten. */
      if (i == 0) break;
      continue;
    }
    /* A float is a sign and a magnitude whose bits are in order. */
    if (p->is_real && rank < 0) rank = INT32_MIN - rank;
    if (p->minimum) rank = ~rank;
    if (i == 0 || snugfit_is_less(p->from, best, rank)) best = rank, index = i;
  }
  return index;
}

SNUGFIT_KERNEL void snugfit_arg_extreme(const snugfit_arg_extreme_params *p, int32_t first,
                                        int32_t end, const void *input, void *output) {
  for (int32_t y = first; y < end; ++y) {
    const uint8_t *row = snugfit_read_row(input, p->input, y);
    void *to = snugfit_write_row(output, p->output, y);
    for (int32_t number = 0; number < p->scan.count; ++number) {
      const uint8_t *from = row + snugfit_scan_start(p->scan, number) * p->from.size;
      snugfit_store_plain(p->to, to, number, (uint64_t)snugfit_extreme_index(p, from));
    }
  }
}
