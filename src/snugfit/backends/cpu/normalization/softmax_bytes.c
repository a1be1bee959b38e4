/* Softmax from int8 or uint8 to that type or int16, with TFLite Micro's roundings. An output of
 * bytes may be the input.
 */
#include "normalization/powers.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_powers powers;
  int32_t bits; /* of an output element */
} snugfit_softmax_bytes_params;

static inline void snugfit_softmax_bytes_line(const snugfit_softmax_bytes_params *p,
                                              const int32_t *table, const uint8_t *from, void *to) {
  const snugfit_powers powers = p->powers;
  const int32_t bits = p->bits, largest = snugfit_largest_byte(powers, from);
  const snugfit_floating sum = snugfit_float_sum(snugfit_sum_powers(powers, table, from, largest));
  const int32_t reciprocal = snugfit_invert(sum.mantissa);
  const int32_t shift = sum.exponent + 31 - bits, half = 1 << (bits - 1);
  for (int32_t i = 0; i < powers.depth; ++i) {
    const int32_t below = snugfit_below(powers, largest, from[i]);
    int32_t share = 0;
    if (below < powers.count && shift < 32) {
      share = snugfit_shift_round(snugfit_multiply_high(reciprocal, table[below]), shift);
    }
    const int32_t stored = (share < 2 * half ? share : 2 * half - 1) - half;
    if (bits == 8) {
      ((uint8_t *)to)[i] = (uint8_t)(stored ^ powers.flip);
    } else {
      ((int16_t *)to)[i] = (int16_t)stored;
    }
  }
}

SNUGFIT_KERNEL void snugfit_softmax_bytes(const snugfit_softmax_bytes_params *p, int32_t first,
                                          int32_t end, const void *input, const void *table,
                                          void *output) {
  for (int32_t y = first; y < end; ++y) {
    const uint8_t *from = snugfit_read_row(input, p->input, y);
    uint8_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < p->input.bytes; i += p->powers.depth) {
      snugfit_softmax_bytes_line(p, table, from + i, to + i * (p->bits / 8));
    }
  }
}
