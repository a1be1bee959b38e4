/* A fully connected layer, or a 1x1 convolution without padding, for Helium. Needs no scratch. */
#include "helium_products.h"

typedef struct {
  snugfit_rows input, output;
  int32_t width;                    /* of the output */
  int32_t row_stride, pixel_stride; /* in rows and in bytes */
  snugfit_helium_products products;
} snugfit_pointwise_int8_helium_params;

SNUGFIT_KERNEL void snugfit_pointwise_int8_helium(const snugfit_pointwise_int8_helium_params *p,
                                                  int32_t first, int32_t end, const void *input,
                                                  const void *filters, void *output) {
  for (int32_t y = first; y < end; ++y) {
    const int8_t *values = (const int8_t *)input + snugfit_row(p->input, y * p->row_stride);
    int8_t *results = (int8_t *)output + snugfit_row(p->output, y);
    snugfit_helium_multiply(&p->products, values, filters, results, p->width, p->pixel_stride);
  }
}
