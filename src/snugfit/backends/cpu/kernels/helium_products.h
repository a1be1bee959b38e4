/* All output channels of one pixel from its adjacent inputs, four channels at a time.
 *
 * `filters` holds, for each block of up to four channels: [vector][channel][16] weights and a
 * snugfit_helium_scales. The first vector meets only the first `head` inputs.
 */
#ifndef SNUGFIT_HELIUM_PRODUCTS_H
#define SNUGFIT_HELIUM_PRODUCTS_H

#include "helium.h"

typedef struct {
  int32_t head;    /* 1 to 16 inputs */
  int32_t vectors; /* of 16 inputs, after the head */
  int32_t channels;
  snugfit_helium_finish finish;
} snugfit_helium_products;

/* 9 instructions for 64 products, loads and multiplications in turn so that their beats overlap.
 * The sums are in 4 scalar registers. A short block sums what follows it in its spare lanes. */
SNUGFIT_INLINED const int8_t *snugfit_helium_block(const snugfit_helium_products *products,
                                                   int32_t lanes, snugfit_bytes head,
                                                   const int8_t *values, const int8_t *filters,
                                                   int8_t *results) {
  uint32_t a = snugfit_dot(head, filters), b = snugfit_dot(head, filters + 16);
  uint32_t c = snugfit_dot(head, filters + 32), d = snugfit_dot(head, filters + 48);
  filters += 16 * lanes;
  for (int32_t left = products->vectors; left > 0; --left, values += 16, filters += 16 * lanes) {
    const snugfit_bytes vector = snugfit_load_bytes(values);
    a = snugfit_add_dot(a, vector, filters);
    b = snugfit_add_dot(b, vector, filters + 16);
    c = snugfit_add_dot(c, vector, filters + 32);
    d = snugfit_add_dot(d, vector, filters + 48);
  }
  const snugfit_words sums = snugfit_join_words(a, b, c, d);
  snugfit_store_narrow(results, snugfit_rescale_words(sums, filters, products->finish), lanes);
  return filters + sizeof(snugfit_helium_scales);
}

/* `pixels` of them, whose inputs are `stride` bytes apart. */
SNUGFIT_OUTLINED void snugfit_helium_multiply(const snugfit_helium_products *shared,
                                              const int8_t *input, const int8_t *all_filters,
                                              int8_t *results, int32_t pixels, int32_t stride) {
  const snugfit_helium_products products = *shared;
  const int32_t lanes = products.channels & 3;
  for (;; input += stride) {
    const snugfit_bytes head = snugfit_load_some(input, products.head);
    const int8_t *const values = input + products.head, *filters = all_filters;
    for (const int8_t *const end = results + products.channels - lanes; results != end;) {
      filters = snugfit_helium_block(&products, 4, head, values, filters, results);
      results += 4;
    }
    if (lanes) snugfit_helium_block(&products, lanes, head, values, filters, results);
    results += lanes;
    if (--pixels == 0) break;
  }
}

#endif
