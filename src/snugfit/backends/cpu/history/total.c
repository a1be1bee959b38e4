/* Adds up integers, channel by channel. The input is [outer][rows][inner][channels], and the totals
 * are [rows][channels]. They begin at `start`, unless the call `adds` to those of an earlier one.
 */
#include "common/inlining.h"
#include "common/integers.h"

typedef struct {
  int32_t type, total_type; /* each a snugfit_integer_type */
  int32_t outer, rows, inner, channels;
  int32_t factor, adds, start;
} snugfit_total_params;

SNUGFIT_INLINED int32_t snugfit_term(int32_t type, const void *values, int32_t i) {
  if (type == SNUGFIT_STORED_INT8) return ((const int8_t *)values)[i];
  if (type == SNUGFIT_STORED_UINT8) return ((const uint8_t *)values)[i];
  return type == SNUGFIT_STORED_INT16 ? ((const int16_t *)values)[i] : ((const int32_t *)values)[i];
}

/* For so many neighbouring channels of one row. `type` and `lanes` are constants. */
SNUGFIT_INLINED void snugfit_total_lanes(const snugfit_total_params *p, int32_t type, int32_t lanes,
                                         const void *input, void *totals, int32_t row,
                                         int32_t channel) {
  const int32_t size = type < SNUGFIT_STORED_INT16 ? 1 : type == SNUGFIT_STORED_INT16 ? 2 : 4;
  const int32_t pitch = p->channels * size, block = p->inner * pitch;
  int32_t sums[4] = {0};
  for (int32_t outer = 0; outer < p->outer; ++outer) {
    const uint8_t *from = (const uint8_t *)input + (outer * p->rows + row) * block + channel * size;
    for (int32_t at = 0; at != block; at += pitch) {
      sums[0] += snugfit_term(type, from + at, 0);
      if (lanes == 1) continue;
      sums[1] += snugfit_term(type, from + at, 1);
      sums[2] += snugfit_term(type, from + at, 2);
      sums[3] += snugfit_term(type, from + at, 3);
    }
  }
  const int32_t factor = p->factor, adds = p->adds, start = p->start;
  const int32_t at = row * p->channels + channel;
  if (p->total_type == SNUGFIT_STORED_INT16) {
    int16_t *to = (int16_t *)totals + at;
    for (int32_t i = 0; i < lanes; ++i)
      to[i] = (int16_t)((adds ? to[i] : start) + factor * sums[i]);
  } else {
    int32_t *to = (int32_t *)totals + at;
    for (int32_t i = 0; i < lanes; ++i) to[i] = (adds ? to[i] : start) + factor * sums[i];
  }
}

SNUGFIT_INLINED void snugfit_total_of(const snugfit_total_params *p, int32_t type,
                                      const void *input, void *totals) {
  for (int32_t row = 0; row < p->rows; ++row) {
    int32_t c = 0;
    for (; c + 4 <= p->channels; c += 4) snugfit_total_lanes(p, type, 4, input, totals, row, c);
    for (; c < p->channels; ++c) snugfit_total_lanes(p, type, 1, input, totals, row, c);
  }
}

SNUGFIT_KERNEL void snugfit_total(const snugfit_total_params *p, int32_t first, int32_t end,
                                  const void *input, void *totals) {
  (void)first, (void)end;
  if (p->type == SNUGFIT_STORED_INT8) snugfit_total_of(p, SNUGFIT_STORED_INT8, input, totals);
  if (p->type == SNUGFIT_STORED_UINT8) snugfit_total_of(p, SNUGFIT_STORED_UINT8, input, totals);
  if (p->type == SNUGFIT_STORED_INT16) snugfit_total_of(p, SNUGFIT_STORED_INT16, input, totals);
  if (p->type == SNUGFIT_STORED_INT32) snugfit_total_of(p, SNUGFIT_STORED_INT32, input, totals);
}
