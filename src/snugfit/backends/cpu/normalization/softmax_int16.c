/* int16 softmax, with TFLite Micro's roundings. The output may be the input.
 *
 * The table holds the knots of exp(x) from -10 to 0, then those of 1 / x from 1 to 2.
 */
#include "common/piecewise.h"
#include "common/reciprocal.h"
#include "normalization/each_line.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth;             /* so small that the powers sum within int32 */
  int32_t multiplier, shift; /* from steps of the input to those of the first table */
  int32_t radius;            /* inputs further below the largest are far past its end */
} snugfit_softmax_int16_params;

/* As snugfit_between_knots(), for positions from 0 to 65,535. */
SNUGFIT_INLINED snugfit_s32v snugfit_powers_at(const int16_t *knots, snugfit_s32v position) {
  const snugfit_s32v index = snugfit_shift_right_s32(position, 7);
  const snugfit_s32v low = snugfit_gather_s16_s32(knots, index);
  const snugfit_s32v rise = snugfit_sub_s32(snugfit_gather_s16_s32(knots + 1, index), low);
  const snugfit_s32v past = snugfit_and_s32(position, snugfit_splat_s32(127));
  return snugfit_add_s32(low, snugfit_shift_right_s32(snugfit_affine_s32(rise, past, 64), 7));
}

/* Of the powers past the table: how many there are, and their sum times exp(10). */
typedef struct {
  snugfit_s32v count, sum;
} snugfit_tail;

SNUGFIT_INLINED snugfit_s32v snugfit_powers_with_tail(const int16_t *knots, snugfit_s32v position,
                                                      snugfit_tail *tail) {
  const snugfit_s32v zero = snugfit_splat_s32(0);
  if (!snugfit_any_lane(snugfit_less_s32(position, zero)))
    return snugfit_powers_at(knots, position);
  const snugfit_s32v is_past = snugfit_signs_s32(position);
  const snugfit_s32v again =
      snugfit_add_s32(position, snugfit_and_s32(is_past, snugfit_splat_s32(UINT16_MAX)));
  const snugfit_s32v power = snugfit_powers_at(knots, snugfit_max_s32(again, zero));
  tail->count = snugfit_sub_s32(tail->count, is_past);
  tail->sum = snugfit_add_s32(tail->sum, snugfit_and_s32(power, is_past));
  return snugfit_if_negative_s32(position, snugfit_splat_s32(knots[0]), power);
}

/* Stores the powers, and returns their sum. */
SNUGFIT_INLINED int32_t snugfit_store_powers(const snugfit_softmax_int16_params *p,
                                             const int16_t *table, const uint8_t *from, uint8_t *to,
                                             snugfit_tail *tail) {
  const snugfit_element type = SNUGFIT_OF_INT16;
  const int32_t largest = snugfit_fold_line(type, 0, INT16_MIN, from, p->depth);
  const int32_t left = snugfit_larger(p->shift, 0) + 1, right = snugfit_larger(-p->shift, 0);
  const snugfit_s32v multiplier = snugfit_splat_s32(p->multiplier),
                     least = snugfit_splat_s32(-p->radius);
  /* No exponent is positive, so this takes halves away from zero. */
  const int32_t rounding = right > 0 ? (1 << (right - 1)) - 1 : 0;
  snugfit_s32v sums = snugfit_splat_s32(0);
  SNUGFIT_WALK(p->depth, 1, snugfit_s32v, 2, from, snugfit_load_lanes(type, at, lanes),
               const snugfit_s32v steps = snugfit_max_s32(
                   snugfit_only_integers(snugfit_sub_n_s32(x, largest), lanes), least);
               const snugfit_s32v high =
                   snugfit_top_product_s32(snugfit_shift_left_s32(steps, left), multiplier);
               const snugfit_s32v exponent =
                   snugfit_shift_right_s32(snugfit_add_n_s32(high, rounding), right);
               const snugfit_s32v power =
                   snugfit_powers_with_tail(table, snugfit_add_n_s32(exponent, UINT16_MAX), tail);
               snugfit_store_lanes(type, to, power, lanes);
               sums = snugfit_add_s32(sums, snugfit_only_integers(power, lanes)),
               to = snugfit_step(to, 2 * taken));
  return snugfit_add_across_s32(0, sums);
}

SNUGFIT_INLINED void snugfit_softmax_int16_line(const snugfit_softmax_int16_params *p,
                                                const int16_t *table, const uint8_t *from,
                                                uint8_t *to) {
  const snugfit_element type = SNUGFIT_OF_INT16;
  const snugfit_s32v zero = snugfit_splat_s32(0);
  snugfit_tail tail = {zero, zero};
  int32_t sum = snugfit_store_powers(p, table, from, to, &tail);
  /* The table counts every power below exp(-10) as that, which swells a long sum. */
  const int32_t excess = snugfit_add_across_s32(0, tail.count) * table[0] -
                         snugfit_add_across_s32(0, tail.sum) / 22026; /* exp(10) */
  if (SNUGFIT_RARELY(excess > (sum - excess) / 32)) {
    sum -= excess;
    const snugfit_s32v floor = snugfit_splat_s32(table[0]);
    SNUGFIT_MAP(type, to, type, to, p->depth, 1,
                snugfit_select_s32(snugfit_less_s32(floor, x), x, zero));
  }

  const int32_t headroom = snugfit_headroom(sum), shift = 30 - headroom;
  const int32_t mantissa = snugfit_shift_round(sum << headroom, 14); /* 1 to 2, times 2^16 */
  const snugfit_s32v reciprocal =
      snugfit_splat_s32(snugfit_between_knots(table + SNUGFIT_KNOTS, mantissa - (3 << 15)));
  const snugfit_s32v highest = snugfit_splat_s32(INT16_MAX);
  SNUGFIT_MAP(type, to, type, to, p->depth, 4,
              snugfit_min_s32(snugfit_shift_right_s32(
                                  snugfit_affine_s32(x, reciprocal, (1 << shift) >> 1), shift),
                              highest));
}

SNUGFIT_KERNEL void snugfit_softmax_int16(const snugfit_softmax_int16_params *p, int32_t first,
                                          int32_t end, const void *input, const void *table,
                                          void *output) {
  SNUGFIT_ALONG_LINES(2, 2, snugfit_softmax_int16_line(p, table, a, to))
}
