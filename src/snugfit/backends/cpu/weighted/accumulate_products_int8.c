/* Adds rows of one long input vector to the sums of a fully connected layer, which last from call
 * to call. Their number is even. The biases make up for the inputs' zero point, and the weights
 * have none. */
#include "primitives/primitives.h"
#include "weighted/general/products.h"

typedef struct {
  snugfit_rows input;
  int32_t depth, units;
} snugfit_accumulate_products_int8_params;

SNUGFIT_KERNEL void snugfit_accumulate_products_int8(
    const snugfit_accumulate_products_int8_params *p, int32_t first, int32_t end, const void *input,
    const void *weights, void *sums) {
  const int32_t count = p->input.bytes;
  for (int32_t y = first; y < end; ++y) {
    const int8_t *const values = snugfit_read_row(input, p->input, y);
    for (int32_t unit = 0; unit < p->units; unit += 2) {
      const int8_t *const own = (const int8_t *)weights + unit * p->depth + y * count;
      const int8_t *const next = unit + 1 < p->units ? own + p->depth : own;
      int32_t a = 0, b = 0, at = 0;
      for (; at + SNUGFIT_S8_FEWEST <= count; at += SNUGFIT_S8_LANES) {
        const snugfit_s8_mask active = snugfit_first_s8(count - at);
        const snugfit_s8v some = snugfit_load_s8(values + at, active);
        a = snugfit_add_dot_s8(a, some, snugfit_load_s8(own + at, active));
        b = snugfit_add_dot_s8(b, some, snugfit_load_s8(next + at, active));
      }
      for (; at < count; ++at) a += values[at] * own[at], b += values[at] * next[at];
      snugfit_weighted_sum *const pair = (snugfit_weighted_sum *)sums + unit;
      pair[0].narrow.products += (uint32_t)a, pair[1].narrow.products += (uint32_t)b;
    }
  }
}
