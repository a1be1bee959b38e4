/* Products of int16 matrices as they lie, with one scale and no biases, two columns at a time. */
#include "weighted/matrices/dots_int16.h"
#include "weighted/matrices/matrix_product.h"

enum { SNUGFIT_GATHERED_DEPTH = 96 }; /* up to which two columns are copied so as to be adjacent */

/* snugfit_requantize_wide() for a shift to the right, by the high word of a product. The provider
 * sees to it that the product fits. */
typedef struct {
  int64_t half;
  int32_t multiplier, shift, low, high;
} snugfit_long_scale;

SNUGFIT_INLINED snugfit_long_scale snugfit_long_scale_of(const snugfit_weight_scale *scale,
                                                         snugfit_range range) {
  const int32_t shift = 15 - scale->shift, further = snugfit_larger(shift - 32, 0);
  return (snugfit_long_scale){.half = (int64_t)1 << (31 + further),
                              .multiplier = snugfit_top_of(scale->multiplier)
                                            << (32 + further - shift),
                              .shift = further,
                              .low = range.low,
                              .high = range.high};
}

SNUGFIT_INLINED int16_t snugfit_long_result(int64_t sum, snugfit_long_scale scale) {
  const int32_t high = (int32_t)((sum * (uint32_t)scale.multiplier + scale.half) >> 32);
  return (int16_t)snugfit_smaller(snugfit_larger(high >> scale.shift, scale.low), scale.high);
}

/* All vectors against a column whose weights are `step` apart, and the `next` unless that is 0. */
SNUGFIT_INLINED void snugfit_multiply_long_columns(int adjacent, const snugfit_matrix_product *p,
                                                   const snugfit_factors *factors,
                                                   const int16_t *weights, int32_t step,
                                                   int32_t next, int16_t *results) {
  const snugfit_long_scale scale = snugfit_long_scale_of(factors->scales, p->weighting.range);
  const int32_t depth = p->pairing.count, value_step = p->pairing.value_step;
  const int32_t pitch = factors->value_pitch, columns = p->pairing.lanes, second = next != 0;
  const int16_t *values = factors->values;
  for (int32_t n = factors->vectors; n > 0; --n) {
    int64_t sums[2] = {0, 0};
    if (adjacent) {
      snugfit_long_dots(2, values, depth, weights, weights + next, sums);
    } else {
      for (int32_t i = 0; i < depth; ++i) {
        const int64_t value = values[i * value_step];
        sums[0] += value * weights[i * step], sums[1] += value * weights[i * step + next];
      }
    }
    results[second] = snugfit_long_result(sums[1], scale);
    results[0] = snugfit_long_result(sums[0], scale);
    values = snugfit_step(values, pitch), results = snugfit_step(results, 2 * columns);
  }
}

SNUGFIT_OUTLINED void snugfit_multiply_adjacent_columns(const snugfit_matrix_product *p,
                                                        const snugfit_factors *factors,
                                                        const int16_t *weights, int32_t next,
                                                        int16_t *results) {
  snugfit_multiply_long_columns(1, p, factors, weights, 1, next, results);
}

SNUGFIT_INLINED void snugfit_multiply_int16_matrices(const snugfit_matrix_product *p,
                                                     const snugfit_factors *factors) {
  const snugfit_pairing *pairing = &p->pairing;
  const int32_t depth = pairing->count, step = pairing->weight_step;
  int16_t gathered[2 * SNUGFIT_GATHERED_DEPTH];
  for (int32_t column = 0; column < pairing->lanes; column += 2) {
    const int16_t *const weights =
        (const int16_t *)factors->weights + column * pairing->weight_lane;
    const int32_t next = column + 1 < pairing->lanes ? pairing->weight_lane : 0;
    int16_t *const results = (int16_t *)factors->results + column;
    if (pairing->value_step == 1 && step == 1) {
      snugfit_multiply_adjacent_columns(p, factors, weights, next, results);
    } else if (pairing->value_step == 1 && depth <= SNUGFIT_GATHERED_DEPTH &&
               factors->vectors > 1) {
      for (int32_t i = 0; i < depth; ++i) {
        gathered[i] = weights[i * step];
        gathered[SNUGFIT_GATHERED_DEPTH + i] = weights[i * step + next];
      }
      snugfit_multiply_adjacent_columns(p, factors, gathered, next ? SNUGFIT_GATHERED_DEPTH : 0,
                                        results);
    } else {
      snugfit_multiply_long_columns(0, p, factors, weights, step, next, results);
    }
  }
}

SNUGFIT_MATRIX_PRODUCT_KERNEL(snugfit_matrix_product_int16, snugfit_multiply_int16_matrices)
