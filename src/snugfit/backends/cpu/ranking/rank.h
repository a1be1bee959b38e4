/* The indices of the largest or smallest few values of each line, in order. */
#ifndef SNUGFIT_RANK_H
#define SNUGFIT_RANK_H

#include "ranking/heap.h"
#include "reduction/scan.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_scan scan;
  snugfit_plain from;
  int32_t count, smallest;
  int32_t words; /* in an index */
} snugfit_rank_params;

SNUGFIT_INLINED void snugfit_rank_row(snugfit_ranker *rank, const snugfit_rank_params *p,
                                      const uint8_t *from, int32_t *to) {
  const snugfit_scan results = {p->scan.count, p->count, p->scan.step};
  snugfit_ranking r = {.length = p->scan.length,
                       .step = p->scan.step * p->from.size,
                       .flip = -p->smallest,
                       .plain = p->from,
                       .after = -1,
                       .most = p->count,
                       .pitch = p->scan.step * p->words};
  for (int32_t number = 0; number < p->scan.count; ++number) {
    r.values = from + snugfit_scan_start(p->scan, number) * p->from.size;
    r.ranks = to + snugfit_scan_start(results, number) * p->words;
    rank(&r);
    for (int32_t i = 0; p->words == 2 && i < p->count; ++i)
      snugfit_store_plain((snugfit_plain){8, 1}, r.ranks + i * r.pitch, 0, r.ranks[i * r.pitch]);
  }
}

#define SNUGFIT_RANK_KERNEL(name, type)                                                           \
  typedef snugfit_rank_params name##_params;                                                      \
  SNUGFIT_RANKER(name##_line, type)                                                               \
                                                                                                  \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           void *output) {                                                        \
    for (int32_t y = first; y < end; ++y) {                                                       \
      snugfit_rank_row(name##_line, p, snugfit_read_row(input, p->input, y),                      \
                       snugfit_write_row(output, p->output, y));                                  \
    }                                                                                             \
  }

#endif
