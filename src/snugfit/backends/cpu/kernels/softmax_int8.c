/* Softmax from int8 to int8 or int16, with TFLite Micro's roundings. An int8 output may be the
 * input. Entry i of the table is the power of an input i below the largest, times 2^31.
 */
#include "fixed_point.h"
#include "rows.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth;
  int32_t bits;   /* of an output element */
  int32_t powers; /* entries in the table; all further ones are zero */
} snugfit_softmax_int8_params;

/* The real number value / 2^(31 + shift). */
typedef struct {
  int32_t value, shift;
} snugfit_reciprocal;

/* 1 / sum, for a sum of at least one with 19 fractional bits. */
static inline snugfit_reciprocal snugfit_invert_sum(uint64_t sum) {
  snugfit_reciprocal reciprocal = {0, 0};
  while (sum >> reciprocal.shift >= 1u << 20) ++reciprocal.shift;
  /* The sum's mantissa, in [1/2, 1) with 31 fractional bits. */
  const int32_t mantissa = (int32_t)(sum << 11 >> reciprocal.shift);

  /* Three steps of Newton's method from 48/17 - 32/17 * mantissa, with 29 fractional bits. */
  int32_t inverse = 1515870810 + snugfit_multiply_high(mantissa, -1010580540);
  for (int step = 0; step < 3; ++step) {
    const int32_t error = (1 << 29) - snugfit_multiply_high(mantissa, inverse);
    inverse += 4 * snugfit_multiply_high(inverse, error);
  }
  reciprocal.value = inverse < 1 << 30 ? 2 * inverse : INT32_MAX;
  return reciprocal;
}

static inline void snugfit_softmax_int8_line(const snugfit_softmax_int8_params *p,
                                             const int32_t *table, const int8_t *from, void *to) {
  const int32_t depth = p->depth, powers = p->powers, bits = p->bits;
  int32_t largest = INT8_MIN;
  for (int32_t i = 0; i < depth; ++i) largest = from[i] > largest ? from[i] : largest;

  uint64_t sum = 0;
  for (int32_t i = 0; i < depth; ++i) {
    const int32_t below = largest - from[i];
    if (below < powers) sum += ((uint32_t)table[below] + (1u << 11)) >> 12;
  }

  const snugfit_reciprocal reciprocal = snugfit_invert_sum(sum);
  const int32_t shift = reciprocal.shift + 31 - bits, half = 1 << (bits - 1);
  for (int32_t i = 0; i < depth; ++i) {
    const int32_t below = largest - from[i];
    int32_t share = 0;
    if (below < powers && shift < 32) {
      share = snugfit_shift_round(snugfit_multiply_high(reciprocal.value, table[below]), shift);
    }
    const int32_t stored = (share < 2 * half ? share : 2 * half - 1) - half;
    if (bits == 8) {
      ((int8_t *)to)[i] = (int8_t)stored;
    } else {
      ((int16_t *)to)[i] = (int16_t)stored;
    }
  }
}

SNUGFIT_KERNEL void snugfit_softmax_int8(const snugfit_softmax_int8_params *p, int32_t first,
                                         int32_t end, const void *input, const void *table,
                                         void *output) {
  for (int32_t y = first; y < end; ++y) {
    const int8_t *from = snugfit_read_row(input, p->input, y);
    uint8_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < p->input.bytes; i += p->depth) {
      snugfit_softmax_int8_line(p, table, from + i, to + i * (p->bits / 8));
    }
  }
}
