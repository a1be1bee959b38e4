/* float32 to the nearest float16, halves to even, with no help from the hardware. */
#include "common/kernel.h"

typedef struct {
  snugfit_rows input, output;
} snugfit_narrow_float32_params;

static inline uint32_t snugfit_narrowed_magnitude(uint32_t single) {
  const uint32_t exponent = single >> 23;
  if (single > 0x7f800000) return 0x7e00;
  if (exponent > 142) return 0x7c00;
  if (exponent < 102) return 0;
  /* The exponents' biases differ by 112. Rounding may carry into the exponent, up to infinity. */
  const uint32_t shift = exponent > 112 ? 13 : 126 - exponent;
  const uint32_t bits = exponent > 112 ? single - (112u << 23) : (single & 0x7fffff) | 0x800000;
  return (bits + (1u << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

SNUGFIT_KERNEL void snugfit_narrow_float32(const snugfit_narrow_float32_params *p, int32_t first,
                                           int32_t end, const void *input, void *output) {
  const int32_t count = p->output.bytes / 2;
  for (int32_t y = first; y < end; ++y) {
    const uint32_t *from = snugfit_read_row(input, p->input, y);
    uint16_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < count; ++i) {
      to[i] = (uint16_t)(from[i] >> 31 << 15 | snugfit_narrowed_magnitude(from[i] & 0x7fffffff));
    }
  }
}
