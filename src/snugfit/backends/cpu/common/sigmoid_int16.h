/* The logistic function and tanh with 15 fractional bits, rounded as TFLite Micro rounds them.
 *
 * Both take their argument in steps of 1 / (3 * 2^12), and the table that sigmoid_table() makes.
 */
#ifndef SNUGFIT_SIGMOID_INT16_H
#define SNUGFIT_SIGMOID_INT16_H

#include "common/kernel.h"

#define SNUGFIT_SIGMOID_LAST_KNOT 255u

/* Interpolates at |x| / 2^bits and adds `bits` to the table's 16; past its end, gives `beyond`. */
static inline int32_t snugfit_sigmoid_between(const uint16_t *table, int32_t x, int32_t bits,
                                              int32_t beyond) {
  const uint32_t distance = x < 0 ? 0u - (uint32_t)x : (uint32_t)x, knot = distance >> bits;
  if (knot >= SNUGFIT_SIGMOID_LAST_KNOT) return beyond << bits;
  const int32_t below = table[knot], fraction = (int32_t)(distance - (knot << bits));
  return (below << bits) + (table[knot + 1] - below) * fraction;
}

/* From 1 to 32767. */
static inline int32_t snugfit_logistic_int16(const uint16_t *table, int32_t x) {
  const int32_t rounded = (snugfit_sigmoid_between(table, x, 9, 65534) + 512) >> 10;
  return x < 0 ? 32768 - rounded : rounded;
}

/* From -32767 to 32767, by tanh(x) = 2 * logistic(2 * x) - 1. */
static inline int32_t snugfit_tanh_int16(const uint16_t *table, int32_t x) {
  const int32_t rounded = ((snugfit_sigmoid_between(table, x, 8, 65535) + 128) >> 8) - 32768;
  return x < 0 ? -rounded : rounded;
}

#endif
