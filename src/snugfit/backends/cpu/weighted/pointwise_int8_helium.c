/* A fully connected layer, or a 1x1 convolution without padding, for Helium. Needs no scratch. */
#include "weighted/helium_products.h"

typedef struct {
  snugfit_rows input, output;
  int32_t row_stride, pixel_stride; /* in rows and in bytes */
  snugfit_helium_products products;
} snugfit_pointwise_int8_helium_params;

SNUGFIT_KERNEL void snugfit_pointwise_int8_helium(const snugfit_pointwise_int8_helium_params *p,
                                                  int32_t first, int32_t end, const void *input,
                                                  const void *filters, void *output) {
  /* A pixel that has no partner yet, maybe from a row above. */
  const int8_t *waiting_values = NULL;
  int8_t *waiting = NULL;
  for (int32_t y = first; y < end; ++y) {
    const int8_t *const line = (const int8_t *)input + snugfit_row(p->input, y * p->row_stride);
    int8_t *result = (int8_t *)output + snugfit_row(p->output, y);
    const int8_t *const row_end = result + p->output.bytes;
    for (int32_t at = 0; result != row_end; at += p->pixel_stride) {
      if (waiting) {
        snugfit_helium_multiply_two(&p->products, filters, waiting_values, waiting, line + at,
                                    result);
        waiting = NULL;
      } else {
        waiting_values = line + at;
        waiting = result;
      }
      result += p->products.channels;
    }
  }
  if (waiting)
    snugfit_helium_multiply_one(&p->products, filters, waiting_values, waiting,
                                p->products.channels);
}
