/* The sums of dots.h for two adjacent vectors at once, where that is faster.
 *
 * The DSP extension spends half of its time on widening bytes. Two vectors by two columns need four
 * words widened for their 16 products, where one by four needs five.
 */
#ifndef SNUGFIT_DOTS_PAIRED_H
#define SNUGFIT_DOTS_PAIRED_H

#include "weighted/matrices/dots.h"

#if defined(SNUGFIT_DSP) && !defined(SNUGFIT_HELIUM)
#define SNUGFIT_PAIRS_VECTORS 1
#else
#define SNUGFIT_PAIRS_VECTORS 0
#endif

/* A word of each vector and column, without its lowest `cleared` bits. */
SNUGFIT_INLINED void snugfit_dot_paired_words(const int8_t **values, const int8_t **weights,
                                              int32_t depth, int32_t cleared, uint32_t sums[4]) {
  uint32_t x1 = snugfit_four_inputs(*values + depth), w1 = snugfit_four_inputs(*weights + depth);
  uint32_t x0 = snugfit_four_inputs(*values), w0 = snugfit_four_inputs(*weights);
  *values += 4, *weights += 4;
  x0 = x0 >> cleared << cleared, x1 = x1 >> cleared << cleared;
  const uint32_t even0 = snugfit_even_bytes(x0), odd0 = snugfit_odd_bytes(x0);
  const uint32_t even1 = snugfit_even_bytes(x1), odd1 = snugfit_odd_bytes(x1);
  uint32_t w = snugfit_even_bytes(w0);
  sums[0] = snugfit_add_products(sums[0], even0, w);
  sums[2] = snugfit_add_products(sums[2], even1, w);
  w = snugfit_odd_bytes(w0);
  sums[0] = snugfit_add_products(sums[0], odd0, w);
  sums[2] = snugfit_add_products(sums[2], odd1, w);
  w = snugfit_even_bytes(w1);
  sums[1] = snugfit_add_products(sums[1], even0, w);
  sums[3] = snugfit_add_products(sums[3], even1, w);
  w = snugfit_odd_bytes(w1);
  sums[1] = snugfit_add_products(sums[1], odd0, w);
  sums[3] = snugfit_add_products(sums[3], odd1, w);
}

/* For `count` columns, at least two, of `depth` adjacent weights, at least four. The second
 * vector's sums go `apart` from the first's. */
SNUGFIT_OUTLINED void snugfit_dot_pairs(const int8_t *values, int32_t depth, const int8_t *weights,
                                        int32_t count, int32_t *sums, int32_t apart) {
  const int8_t *volatile const end = values + (depth & ~7); /* for which there is no register */
  for (int32_t j = 0; j < count; j += 2) {
    if (j == count - 1) --j;
    uint32_t tile[4] = {0, 0, 0, 0};
    const int8_t *x = values, *w = weights + j * depth;
    while (x != end) {
      snugfit_dot_paired_words(&x, &w, depth, 0, tile);
      snugfit_dot_paired_words(&x, &w, depth, 0, tile);
    }
    if (depth & 4) snugfit_dot_paired_words(&x, &w, depth, 0, tile);
    if (depth & 3) { /* The last word moves back, and the values that it repeats are cleared. */
      const int32_t back = -depth & 3;
      x -= back, w -= back;
      snugfit_dot_paired_words(&x, &w, depth, 8 * back, tile);
    }
    sums[j] = (int32_t)tile[0], sums[j + 1] = (int32_t)tile[1];
    sums[apart + j] = (int32_t)tile[2], sums[apart + j + 1] = (int32_t)tile[3];
  }
}

#endif
