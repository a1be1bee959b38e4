/* From the totals of a maximum or a sum to results, for the kernels that work on vectors. */
#ifndef SNUGFIT_CONCLUSION_H
#define SNUGFIT_CONCLUSION_H

#include "reduction/statistic.h"
#include "reduction/totals.h"

/* Twice a sum of integers stays within int32. */
typedef struct {
  int32_t kind; /* a snugfit_statistic_kind */
  int32_t input_zero;
  int32_t multiplier, shift, output_zero; /* of a scaled sum */
  int32_t divides;                        /* an average, rather than multiplying it */
  int32_t is_limited;                     /* a result may lie beyond the limits */
  int32_t low, high;
  float real_low, real_high;
} snugfit_conclusion;

/* The bits of a total before it takes its `cells` elements. Its other `terms` are real zeros. */
SNUGFIT_INLINED int32_t snugfit_start_of(snugfit_method m, const snugfit_conclusion *c,
                                         int32_t cells, int32_t terms) {
  if (m.folding == SNUGFIT_BY_MAXIMUM || m.folding == SNUGFIT_BY_MAXIMUM_OR_NAN) {
    return terms > cells ? c->input_zero : snugfit_lowest(m.type);
  }
  return (c->kind == SNUGFIT_SCALED_SUM ? -cells : terms - cells) * c->input_zero;
}

/* Whether results differ from totals. */
SNUGFIT_INLINED int snugfit_needs_concluding(const snugfit_conclusion *c) {
  return c->kind == SNUGFIT_AVERAGE || c->is_limited;
}

/* In place. */
SNUGFIT_INLINED void snugfit_conclude_reals(const snugfit_conclusion *c, float *totals,
                                            int32_t count, int32_t terms) {
  if (c->divides) {
    for (int32_t i = 0; i < count; ++i) totals[i] /= (float)terms;
  } else if (c->kind == SNUGFIT_AVERAGE) {
    const float share = 1.0f / (float)terms;
    SNUGFIT_MAP_REALS(totals, totals, count, 4, snugfit_mul_n_f32(x, share));
  }
  if (c->is_limited) {
    const snugfit_f32v low = snugfit_splat_f32(c->real_low), high = snugfit_splat_f32(c->real_high);
    SNUGFIT_MAP_REALS(totals, totals, count, 1, snugfit_limit_f32(x, low, high));
  }
}

/* In place. */
SNUGFIT_INLINED void snugfit_limit_integers(snugfit_element type, const snugfit_conclusion *c,
                                            uint8_t *results, int32_t count) {
  const snugfit_s32v low = snugfit_splat_s32(c->low), high = snugfit_splat_s32(c->high);
  SNUGFIT_MAP(type, results, type, results, count, 1,
              snugfit_min_s32(snugfit_max_s32(x, low), high));
}

/* snugfit_requantize() for a shift below zero. */
SNUGFIT_INLINED snugfit_s32v snugfit_scale_down(snugfit_s32v sum, int32_t multiplier,
                                                int32_t shift) {
  if (SNUGFIT_S32_LANES > 1) return snugfit_requantize_s32(sum, multiplier, shift);
  const snugfit_s32v high =
      snugfit_top_product_s32(snugfit_add_s32(sum, sum), snugfit_splat_s32(multiplier));
  return snugfit_shift_round_each_s32(snugfit_add_s32(high, snugfit_signs_s32(high)),
                                      snugfit_splat_s32(shift));
}

/* For other shifts. A sum that one would take past 2^30 is far beyond any result already. */
SNUGFIT_INLINED snugfit_s32v snugfit_scale_up(snugfit_s32v sum, int32_t multiplier, int32_t shift) {
  const int32_t most = 1 << 30 >> shift;
  sum = snugfit_min_s32(snugfit_max_s32(sum, snugfit_splat_s32(-most)), snugfit_splat_s32(most));
  return snugfit_multiply_high_s32(snugfit_shift_left_s32(sum, shift), multiplier);
}

/* The results of sums of `terms` integers each. */
SNUGFIT_INLINED void snugfit_conclude_sums(snugfit_element type, snugfit_element total_type,
                                           const snugfit_conclusion *c, uint8_t *to,
                                           const uint8_t *totals, int32_t count, int32_t terms) {
  const int32_t multiplier = c->multiplier, shift = c->shift, zero = c->output_zero;
  if (c->kind == SNUGFIT_SCALED_SUM && shift < 0) {
    SNUGFIT_MAP(type, to, total_type, totals, count, 2,
                snugfit_saturate_lanes(
                    type, snugfit_add_n_s32(snugfit_scale_down(x, multiplier, shift), zero)));
  } else if (c->kind == SNUGFIT_SCALED_SUM) {
    SNUGFIT_MAP(type, to, total_type, totals, count, 1,
                snugfit_saturate_lanes(
                    type, snugfit_add_n_s32(snugfit_scale_up(x, multiplier, shift), zero)));
  } else if (c->divides) {
    for (int32_t i = 0; i < count; ++i) {
      const int32_t x = snugfit_get(total_type, totals + i * snugfit_size_of(total_type));
      snugfit_put(type, to + i * snugfit_size_of(type), (x + (x > 0 ? terms : -terms) / 2) / terms);
    }
  } else {
    /* A little over 2^31 / terms, which takes halves away from zero and moves nothing else. */
    const uint32_t inverse = terms == 1 ? INT32_MAX : 0x80000000u / (uint32_t)terms + 1;
    const snugfit_s32v share = snugfit_splat_s32((int32_t)inverse);
    SNUGFIT_MAP(type, to, total_type, totals, count, 4,
                snugfit_top_product_s32(snugfit_add_s32(x, x), share));
  }
  if (c->is_limited) snugfit_limit_integers(type, c, to, count);
}

/* Totals of the results' own type are where the results go. */
SNUGFIT_INLINED void snugfit_conclude(snugfit_method m, const snugfit_conclusion *c, uint8_t *to,
                                      const uint8_t *totals, int32_t count, int32_t terms) {
  if (snugfit_is_real(m)) {
    snugfit_conclude_reals(c, (float *)to, count, terms);
  } else if (m.folding == SNUGFIT_BY_MAXIMUM) {
    snugfit_limit_integers(m.type, c, to, count);
  } else {
    snugfit_conclude_sums(m.type, snugfit_total_type(m), c, to, totals, count, terms);
  }
}

/* Bytes of stack in which sums of integers wait to be concluded. */
#define SNUGFIT_WAITING_BYTES 256

SNUGFIT_INLINED int snugfit_sums_wait(snugfit_method m) {
  return !snugfit_is_real(m) && m.folding != SNUGFIT_BY_MAXIMUM;
}

/* A kernel that turns accumulated sums of `terms` integers into `count` results, all in one row. */
#define SNUGFIT_FINISHING_KERNEL(name, type)                                                       \
  typedef SNUGFIT_FINISH_TABLE(snugfit_conclusion) name##_params;                                  \
                                                                                                   \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *totals, \
                           void *output) {                                                         \
    (void)first, (void)end;                                                                        \
    snugfit_conclude_sums(type, SNUGFIT_OF_INT32, &p->statistic, output, totals, p->count,         \
                          p->terms);                                                               \
  }

#endif
