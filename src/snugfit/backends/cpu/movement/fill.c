/* Sets every element, of any size, to one value. */
#include "common/kernel.h"

typedef struct {
  snugfit_rows output;
  uint8_t pattern[8]; /* the element's bytes, repeated */
  int32_t uniform;    /* they are all the same */
} snugfit_fill_params;

SNUGFIT_KERNEL void snugfit_fill(const snugfit_fill_params *p, int32_t first, int32_t end,
                                 void *output) {
  const size_t size = (size_t)p->output.bytes;
  for (int32_t y = first; y < end; ++y) {
    uint8_t *row = (uint8_t *)output + snugfit_row(p->output, y);
    if (p->uniform) {
      memset(row, p->pattern[0], size);
    } else {
      for (size_t i = 0; i < size; ++i) row[i] = p->pattern[i % sizeof p->pattern];
    }
  }
}
