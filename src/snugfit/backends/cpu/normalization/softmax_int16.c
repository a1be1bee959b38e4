/* int16 softmax, with TFLite Micro's roundings. The output may be the input.
 *
 * The table holds the knots of exp(x) from -10 to 0, then those of 1 / x from 1 to 2.
 */
#include "common/piecewise.h"
#include "common/reciprocal.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth;             /* so small that the powers sum within int32 */
  int32_t multiplier, shift; /* from steps of the input to those of the first table */
  int32_t radius;            /* inputs further below the largest are far past its end */
} snugfit_softmax_int16_params;

static inline void snugfit_softmax_int16_line(const snugfit_softmax_int16_params *p,
                                              const int16_t *table, const int16_t *from,
                                              int16_t *to) {
  const int32_t depth = p->depth;
  int32_t largest = INT16_MIN, sum = 0;
  int32_t floors = 0, tail = 0; /* of the powers past the table: as counted, and times exp(10) */
  for (int32_t i = 0; i < depth; ++i) largest = from[i] > largest ? from[i] : largest;
  for (int32_t i = 0; i < depth; ++i) {
    const int32_t steps = snugfit_clamp(from[i] - largest, -p->radius, 0);
    const int32_t exponent = snugfit_requantize(steps, p->multiplier, p->shift);
    to[i] = (int16_t)snugfit_between_knots(table, exponent + INT16_MAX);
    sum += to[i];
    if (exponent < -UINT16_MAX) {
      floors += to[i];
      tail += snugfit_between_knots(table, exponent + UINT16_MAX + INT16_MAX);
    }
  }
  /* The table counts every power below exp(-10) as that, which swells a long sum. */
  const int32_t excess = floors - tail / 22026; /* exp(10) */
  const int swollen = excess > (sum - excess) / 32;
  if (swollen) sum -= excess;

  const int32_t headroom = snugfit_headroom(sum);
  const int32_t mantissa = snugfit_shift_round(sum << headroom, 14); /* 1 to 2, times 2^16 */
  const int32_t reciprocal = snugfit_between_knots(table + SNUGFIT_KNOTS, mantissa - (3 << 15));
  for (int32_t i = 0; i < depth; ++i) {
    const int32_t power = swollen && to[i] <= table[0] ? 0 : to[i];
    const int32_t share = snugfit_shift_round(power * reciprocal, 30 - headroom);
    to[i] = (int16_t)snugfit_clamp(share, 0, INT16_MAX);
  }
}

SNUGFIT_KERNEL void snugfit_softmax_int16(const snugfit_softmax_int16_params *p, int32_t first,
                                          int32_t end, const void *input, const void *table,
                                          void *output) {
  for (int32_t y = first; y < end; ++y) {
    const int16_t *from = snugfit_read_row(input, p->input, y);
    int16_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < p->input.bytes / 2; i += p->depth) {
      snugfit_softmax_int16_line(p, table, from + i, to + i);
    }
  }
}
