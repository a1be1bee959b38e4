/* The logarithm of a softmax of int8 or uint8, in sixteenths below the type's highest value, with
 * TFLite Micro's roundings. The output may be the input.
 */
#include "normalization/powers.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_powers powers;
  int32_t multiplier, shift; /* from steps of the input to 26 fractional bits */
} snugfit_log_softmax_bytes_params;

/* log(x / c) for x within a factor of c from c = 2^(-1/4), as a ratio of polynomials. x has 31
 * fractional bits and the result 25.
 */
static inline int32_t snugfit_log_near_centre(int32_t x) {
  const int32_t centre = 1805811301;
  const int32_t mean = (int32_t)(((uint32_t)x + (uint32_t)centre + 1) / 2), gap = 2 * (x - centre);
  const int32_t square = snugfit_multiply_high(gap, gap), cube = snugfit_multiply_high(gap, square);
  /* The coefficients are 11 / (240 c); 2 c - 1 / c and 1 / (20 c); and 1 / (4 c). */
  const int32_t above = snugfit_multiply_high(gap, x) + snugfit_multiply_high(cube, 117049297);
  const int32_t series = 1057819769 + gap + snugfit_multiply_high(square, 127690142);
  const int32_t below_less_one =
      snugfit_multiply_high(mean, series) + snugfit_multiply_high(gap, 638450708);
  const int32_t reciprocal = snugfit_invert((1 << 30) + below_less_one / 2);
  return snugfit_multiply_high(snugfit_shift_round(above, 6), reciprocal);
}

/* With 26 fractional bits. Quarters of a power of two bring the mantissa near the centre. */
static inline int32_t snugfit_log_floating(snugfit_floating x) {
  const int32_t root_of_half = 1518500250, log_of_two = 1488522236;
  const int32_t spare = x.exponent < 11 ? 11 - x.exponent : 0;
  /* The mantissa is judged with only the bits that the sum had. */
  const int is_high = snugfit_multiply_high(x.mantissa >> spare, root_of_half) >> (30 - spare);
  const int32_t near = is_high ? x.mantissa : 2 * snugfit_multiply_high(x.mantissa, root_of_half);
  const int32_t quarters = 4 * x.exponent + (is_high ? 3 : 1);
  return 2 * (snugfit_multiply_high(quarters << 23, log_of_two) + snugfit_log_near_centre(near));
}

static inline void snugfit_log_softmax_bytes_line(const snugfit_log_softmax_bytes_params *p,
                                                  const int32_t *table, const uint8_t *from,
                                                  uint8_t *to) {
  const snugfit_powers powers = p->powers;
  const int32_t largest = snugfit_largest_byte(powers, from);
  const uint64_t sum = snugfit_sum_powers(powers, table, from, largest);
  const uint32_t logarithm = (uint32_t)snugfit_log_floating(snugfit_float_sum(sum));
  for (int32_t i = 0; i < powers.depth; ++i) {
    const int32_t below = snugfit_below(powers, largest, from[i]);
    uint32_t sixteenths = 255;
    if (below < powers.count) {
      const uint32_t exponent = (uint32_t)snugfit_requantize(-below, p->multiplier, p->shift);
      sixteenths = (logarithm - exponent + (1u << 21)) >> 22;
    }
    to[i] = (uint8_t)((INT8_MAX - (int32_t)(sixteenths < 255 ? sixteenths : 255)) ^ powers.flip);
  }
}

SNUGFIT_KERNEL void snugfit_log_softmax_bytes(const snugfit_log_softmax_bytes_params *p,
                                              int32_t first, int32_t end, const void *input,
                                              const void *table, void *output) {
  for (int32_t y = first; y < end; ++y) {
    const uint8_t *from = snugfit_read_row(input, p->input, y);
    uint8_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t i = 0; i < p->input.bytes; i += p->powers.depth) {
      snugfit_log_softmax_bytes_line(p, table, from + i, to + i);
    }
  }
}
