/* Any function from a byte to a byte, as a table of 256. The output may be the input. */
#include "common/kernel.h"

typedef struct {
  snugfit_rows input, output;
} snugfit_look_up_params;

SNUGFIT_KERNEL void snugfit_look_up(const snugfit_look_up_params *p, int32_t first, int32_t end,
                                    const void *input, const void *table, void *output) {
  const uint8_t *results = table;
  const int32_t count = p->output.bytes;
  for (int32_t y = first; y < end; ++y) {
    const uint8_t *from = snugfit_read_row(input, p->input, y);
    uint8_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < count; ++i) to[i] = results[from[i]];
  }
}
