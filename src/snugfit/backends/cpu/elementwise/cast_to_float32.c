/* Plain integers to the nearest float32. An output of the input's size may be the input. */
#include "common/plain.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_plain type;
} snugfit_cast_to_float32_params;

static inline float snugfit_plain_to_float32(snugfit_plain type, int64_t x) {
  /* An FPU converts only 32 bits. */
  if (type.size < 4 || (type.size == 4 && type.is_signed)) return (float)(int32_t)x;
  return type.is_signed ? (float)x : (float)(uint64_t)x;
}

SNUGFIT_KERNEL void snugfit_cast_to_float32(const snugfit_cast_to_float32_params *p, int32_t first,
                                            int32_t end, const void *input, void *output) {
  const snugfit_plain type = p->type;
  const int32_t count = p->output.bytes / (int32_t)sizeof(float);
  for (int32_t y = first; y < end; ++y) {
    const void *from = snugfit_read_row(input, p->input, y);
    float *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < count; ++i) {
      to[i] = snugfit_plain_to_float32(type, snugfit_load_plain(type, from, i));
    }
  }
}
