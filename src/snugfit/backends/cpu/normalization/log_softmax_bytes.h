/* The logarithm of a softmax of int8 or uint8, in sixteenths below the type's highest value, with
 * TFLite Micro's roundings. The output may be the input.
 */
#ifndef SNUGFIT_LOG_SOFTMAX_BYTES_H
#define SNUGFIT_LOG_SOFTMAX_BYTES_H

#include "common/reciprocal.h"
#include "normalization/powers.h"

typedef struct {
  int32_t count;             /* inputs so far below the largest, or further, have no power */
  int32_t multiplier, shift; /* from steps of the input to 26 fractional bits; a left shift */
} snugfit_exponents;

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

SNUGFIT_INLINED void snugfit_log_softmax_line(snugfit_element type, snugfit_exponents exponents,
                                              const int32_t *table, const uint8_t *from,
                                              uint8_t *to, int32_t depth) {
  const int32_t largest = snugfit_largest_byte(type, from, depth);
  const snugfit_floating sum =
      snugfit_sum_powers(type, table, snugfit_splat_s32(256 - largest), from, depth);
  const int32_t highest = type == SNUGFIT_OF_INT8 ? INT8_MAX : UINT8_MAX;
  const snugfit_s32v rounded = snugfit_splat_s32(snugfit_log_floating(sum) + (1 << 21));
  const snugfit_s32v most = snugfit_splat_s32(255),
                     last = snugfit_splat_s32(largest - exponents.count);
  SNUGFIT_WALK(
      depth, 1, snugfit_s32v, 1, from, snugfit_load_lanes(type, at, lanes),
      const snugfit_s32v raised =
          snugfit_shift_left_s32(snugfit_sub_n_s32(x, largest), exponents.shift);
      const snugfit_s32v gap =
          snugfit_sub_s32(rounded, snugfit_multiply_high_s32(raised, exponents.multiplier));
      /* The gap is unsigned. */
      const snugfit_s32v sixteenths =
          snugfit_and_s32(snugfit_shift_right_s32(gap, 22), snugfit_splat_s32(1023));
      const snugfit_s32v below = snugfit_if_negative_s32(snugfit_sub_s32(last, x),
                                                         snugfit_min_s32(sixteenths, most), most);
      snugfit_store_lanes(type, to, snugfit_sub_s32(snugfit_splat_s32(highest), below), lanes),
      to = snugfit_step(to, taken));
}

#define SNUGFIT_LOG_SOFTMAX_KERNEL(name, type) \
  SNUGFIT_TABLED_LINE_KERNEL(                  \
      name, snugfit_exponents exponents;       \
      , SNUGFIT_ALONG_LINES(1, 1,              \
                            snugfit_log_softmax_line(type, p->exponents, table, a, to, p->depth)))

#endif
