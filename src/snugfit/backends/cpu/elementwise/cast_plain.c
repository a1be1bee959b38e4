/* Plain integers to another integer type, wrapping. An output of the input's size may be the
 * input.
 */
#include "common/plain.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_plain from, to;
} snugfit_cast_plain_params;

SNUGFIT_KERNEL void snugfit_cast_plain(const snugfit_cast_plain_params *p, int32_t first,
                                       int32_t end, const void *input, void *output) {
  const snugfit_plain source = p->from, target = p->to;
  const int32_t count = p->output.bytes / target.size;
  for (int32_t y = first; y < end; ++y) {
    const void *from = snugfit_read_row(input, p->input, y);
    void *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < count; ++i) {
      snugfit_store_plain(target, to, i, (uint64_t)snugfit_load_plain(source, from, i));
    }
  }
}
