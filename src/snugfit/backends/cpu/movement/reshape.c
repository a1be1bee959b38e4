/* The same bytes in rows of another length. */
#include "primitives/primitives.h"

typedef struct {
  snugfit_rows input, output;
} snugfit_reshape_params;

SNUGFIT_KERNEL void snugfit_reshape(const snugfit_reshape_params *p, int32_t first, int32_t end,
                                    const void *input, void *output) {
  const int32_t old_size = p->input.bytes, new_size = p->output.bytes;
  const int32_t piece = old_size < new_size ? old_size : new_size; /* it divides the other */
  for (int32_t at = first * new_size; at < end * new_size; at += piece) {
    const int32_t from = snugfit_row(p->input, at / old_size) + at % old_size;
    const int32_t to = snugfit_row(p->output, at / new_size) + at % new_size;
    snugfit_move((uint8_t *)output + to, (const uint8_t *)input + from, piece);
  }
}
