/* A fully connected layer, or a 1x1 convolution without padding, for Helium. Needs no scratch. */
#ifndef SNUGFIT_HELIUM_POINTWISE_H
#define SNUGFIT_HELIUM_POINTWISE_H

#include "weighted/helium/products.h"

typedef struct {
  snugfit_rows input, output;
  int32_t row_stride, width; /* in rows, and in output pixels */
  int32_t dense;             /* whether the pixels of adjacent rows are evenly spaced */
  snugfit_helium_groups groups;
  snugfit_helium_products products;
} snugfit_helium_pointwise;

SNUGFIT_INLINED void snugfit_helium_pointwise_rows(snugfit_helium_multiplier *multiply,
                                                   const snugfit_helium_pointwise *p, int32_t first,
                                                   int32_t end, const void *input,
                                                   const void *filters, void *output) {
  for (int32_t y = first, rows; y < end; y += rows) {
    const int32_t from = y * p->row_stride % p->input.slots, to = y % p->output.slots;
    /* Rows are one run of pixels until a ring wraps. */
    rows = p->dense ? end - y : 1;
    if (rows > p->input.slots - from) rows = p->input.slots - from;
    if (rows > p->output.slots - to) rows = p->output.slots - to;
    const int8_t *table = filters, *values = (const int8_t *)input + from * p->input.bytes;
    int8_t *results = (int8_t *)output + to * p->output.bytes;
    for (int32_t left = p->groups.count;;) {
      multiply(&p->products, table, values, results, rows * p->width);
      if (--left == 0) break;
      table += p->groups.size, values += p->groups.depth, results += p->groups.filters;
    }
  }
}

#endif
