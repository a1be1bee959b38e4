/* float16 to float32, with no help from the hardware. */
#include "common/kernel.h"

typedef struct {
  snugfit_rows input, output;
} snugfit_widen_float16_params;

static inline uint32_t snugfit_widened_magnitude(uint32_t half) {
  if (half >= 0x7c00) return half << 13 | 0x7f800000;
  if (half == 0) return 0;
  /* The exponents' biases differ by 112, and a subnormal number becomes a normal one. */
  uint32_t exponent = 112;
  for (; half < 0x400; half <<= 1) --exponent;
  return (half << 13) + (exponent << 23);
}

SNUGFIT_KERNEL void snugfit_widen_float16(const snugfit_widen_float16_params *p, int32_t first,
                                          int32_t end, const void *input, void *output) {
  const int32_t count = p->input.bytes / 2;
  for (int32_t y = first; y < end; ++y) {
    const uint16_t *from = snugfit_read_row(input, p->input, y);
    uint32_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < count; ++i) {
      to[i] = (uint32_t)(from[i] >> 15) << 31 | snugfit_widened_magnitude(from[i] & 0x7fffu);
    }
  }
}
