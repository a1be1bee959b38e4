/* Adds pieces of one long input vector to the sums of a fully connected layer, which last from call
 * to call. The biases make up for the inputs' zero point, and the weights have none. */
#include "weighted/accumulating/pieces.h"
#include "weighted/matrices/dots.h"

typedef struct {
  snugfit_rows input;
  snugfit_pieces pieces;
  int32_t depth, units;
} snugfit_accumulate_products_int8_params;

SNUGFIT_INLINED void snugfit_add_piece_int8(const snugfit_accumulate_products_int8_params *p,
                                            const int8_t *values, int32_t count,
                                            const int8_t *weights, int32_t *sums) {
  const int32_t blocked = count < 4 ? 0 : p->units & ~3;
  int32_t unit = 0;
  for (; unit < blocked; unit += 4) {
    int32_t block[4];
    snugfit_dot_blocks(0, values, count, weights + unit * p->depth, p->depth, 1, block);
    sums[unit] += block[0], sums[unit + 1] += block[1];
    sums[unit + 2] += block[2], sums[unit + 3] += block[3];
  }
  for (; unit < p->units; ++unit)
    sums[unit] += snugfit_dot(values, weights + unit * p->depth, count);
}

SNUGFIT_KERNEL void snugfit_accumulate_products_int8(
    const snugfit_accumulate_products_int8_params *p, int32_t first, int32_t end, const void *input,
    const void *weights, void *sums) {
  SNUGFIT_EACH_PIECE(
      int8_t, snugfit_add_piece_int8(p, values, count, (const int8_t *)weights + start, sums))
}
