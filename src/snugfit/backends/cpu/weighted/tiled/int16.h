/* The tiled kernels' number type with int16 values and results.
 *
 * A block's constants are its rounding, and then a word for each lane in turn of the biases, the
 * multipliers, the shifts, and a last field that depends on the rounding.
 */
#ifndef SNUGFIT_INT16_H
#define SNUGFIT_INT16_H

#include "weighted/tiled/int16_runs.h"
#include "weighted/tiled/strips.h"

/* TFLite Micro rounds once with int64 biases, and twice with int32 ones.
 *
 * The short ways are for totals that int32 holds, and factors below 1/4. To round once that way is
 * to take the upper half of a product, add the last field, and shift right. The first two also
 * have bounds that some cores apply in one instruction. For the long ways, the last field is the
 * upper half of the bias. */
enum {
  SNUGFIT_ROUND_ONCE_RECTIFIED,
  SNUGFIT_ROUND_ONCE_SATURATED,
  SNUGFIT_ROUND_ONCE_SHORT,
  SNUGFIT_ROUND_TWICE_SHORT,
  SNUGFIT_ROUND_ONCE,
  SNUGFIT_ROUND_TWICE
};

typedef struct {
  int32_t low, high;
} snugfit_int16_bounds;

/* One lane's result, the long way. */
SNUGFIT_OUTLINED int16_t snugfit_round_int16(int64_t sum, const int32_t *constants, int lanes,
                                             int lane, const snugfit_int16_bounds *bounds) {
  const int32_t *const own = constants + 1 + lane;
  const uint64_t bias = (uint64_t)(uint32_t)own[3 * lanes] << 32 | (uint32_t)own[0];
  const int64_t total = (int64_t)((uint64_t)sum + bias);
  const int32_t steps = constants[0] == SNUGFIT_ROUND_ONCE
                            ? snugfit_requantize_wide(total, own[lanes], own[2 * lanes])
                            : snugfit_requantize_sum(total, own[lanes], own[2 * lanes]);
  return (int16_t)snugfit_clamp(steps, bounds->low, bounds->high);
}

SNUGFIT_INLINED void snugfit_finish_int16_long(const int64_t *sums, int pixels, int lanes,
                                               const void *constants, const void *bounds,
                                               uint8_t **results) {
  SNUGFIT_EACH(i, pixels) SNUGFIT_EACH(j, lanes) {
    ((int16_t *)results[i])[j] =
        snugfit_round_int16(sums[i * lanes + j], constants, lanes, j, bounds);
  }
}

/* sum + a * b / 2^32, rounded down. */
SNUGFIT_INLINED int32_t snugfit_add_upper_product(int32_t sum, int32_t a, int32_t b) {
#ifdef SNUGFIT_DSP
  __asm__("smmla %0, %1, %2, %3" : "=r"(sum) : "r"(a), "r"(b), "r"(sum));
  return sum;
#else
  return sum + (int32_t)((int64_t)a * b >> 32);
#endif
}

/* For a short `rounding` that is a constant. */
SNUGFIT_INLINED void snugfit_store_int16(const int32_t *sums, int pixels, int lanes, int rounding,
                                         const int32_t *constants,
                                         const snugfit_int16_bounds *bounds, uint8_t **results) {
  SNUGFIT_EACH(j, lanes) {
    const int32_t *const own = constants + 1 + j;
    const int32_t bias = own[0], multiplier = own[lanes], shift = own[2 * lanes],
                  half = own[3 * lanes];
    SNUGFIT_BARRIER();
    SNUGFIT_EACH(i, pixels) {
      const int32_t total = sums[i * lanes + j] + bias;
      const int32_t steps =
          rounding == SNUGFIT_ROUND_TWICE_SHORT
              ? snugfit_shift_round(snugfit_multiply_high(total, multiplier), shift)
              : snugfit_add_upper_product(half, total, multiplier) >> shift;
      ((int16_t *)results[i])[j] =
          (int16_t)(rounding == SNUGFIT_ROUND_ONCE_RECTIFIED ? snugfit_rectify_int16(steps)
                    : rounding == SNUGFIT_ROUND_ONCE_SATURATED
                        ? snugfit_saturate_int16(steps)
                        : snugfit_clamp(steps, bounds->low, bounds->high));
    }
  }
}

/* For a scalar sum in each lane. */
SNUGFIT_INLINED void snugfit_finish_int16_scalars(const int32_t *sums, int pixels, int lanes,
                                                  const void *table,
                                                  const snugfit_int16_bounds *bounds,
                                                  uint8_t **results) {
  const int32_t *const constants = table, rounding = constants[0];
  if (!SNUGFIT_RARELY(rounding != SNUGFIT_ROUND_ONCE_RECTIFIED)) {
    snugfit_store_int16(sums, pixels, lanes, SNUGFIT_ROUND_ONCE_RECTIFIED, constants, bounds,
                        results);
  } else if (rounding == SNUGFIT_ROUND_ONCE_SATURATED) {
    snugfit_store_int16(sums, pixels, lanes, SNUGFIT_ROUND_ONCE_SATURATED, constants, bounds,
                        results);
  } else if (rounding == SNUGFIT_ROUND_ONCE_SHORT) {
    snugfit_store_int16(sums, pixels, lanes, SNUGFIT_ROUND_ONCE_SHORT, constants, bounds, results);
  } else if (rounding == SNUGFIT_ROUND_TWICE_SHORT) {
    snugfit_store_int16(sums, pixels, lanes, SNUGFIT_ROUND_TWICE_SHORT, constants, bounds, results);
  } else {
    int64_t wide[SNUGFIT_BLOCK];
    SNUGFIT_EACH(i, pixels * lanes) wide[i] = sums[i];
    snugfit_finish_int16_long(wide, pixels, lanes, table, bounds, results);
  }
}

#if SNUGFIT_S32_LANES == 1
#define snugfit_finish_int16 snugfit_finish_int16_scalars
#else

/* For a block that is one vector. */
SNUGFIT_INLINED void snugfit_finish_int16(snugfit_s32v *sums, int pixels, int lanes,
                                          const void *table, const snugfit_int16_bounds *bounds,
                                          uint8_t **results) {
  const int32_t *const constants = table;
  if (SNUGFIT_RARELY(constants[0] >= SNUGFIT_ROUND_ONCE)) {
    int32_t stored[SNUGFIT_MOST_PIXELS][SNUGFIT_BLOCK];
    SNUGFIT_EACH(i, pixels) snugfit_store_s32(stored[i], sums[i]);
    SNUGFIT_EACH(i, pixels) for (int j = 0; j < lanes; ++j) {
      ((int16_t *)results[i])[j] = snugfit_round_int16(stored[i][j], constants, lanes, j, bounds);
    }
    return;
  }
  const snugfit_s32v biases = snugfit_load_s32(constants + 1);
  SNUGFIT_EACH(i, pixels) sums[i] = snugfit_add_s32(sums[i], biases);
  const snugfit_s32v multipliers = snugfit_load_s32(constants + 1 + lanes);
  const snugfit_s32v shifts = snugfit_mul_n_s32(snugfit_load_s32(constants + 1 + 2 * lanes), -1);
  if (SNUGFIT_RARELY(constants[0] == SNUGFIT_ROUND_TWICE_SHORT)) {
    SNUGFIT_EACH(i, pixels) sums[i] = snugfit_requantize_each_s32(sums[i], multipliers, shifts);
  } else {
    SNUGFIT_EACH(i, pixels) {
      sums[i] =
          snugfit_shift_round_each_s32(snugfit_upper_product_s32(sums[i], multipliers), shifts);
    }
  }
  const snugfit_s32v low = snugfit_splat_s32(bounds->low), high = snugfit_splat_s32(bounds->high);
  SNUGFIT_EACH(i, pixels) {
    snugfit_narrow_s16_s32((int16_t *)results[i],
                           snugfit_min_s32(snugfit_max_s32(sums[i], low), high));
  }
}

#endif

#define SNUGFIT_INT16_KERNEL(name, own, run)                                                       \
  SNUGFIT_BLOCK_KERNEL(name, SNUGFIT_INT16_TILE, own, snugfit_s32v, int16_t, snugfit_int16_bounds, \
                       run, snugfit_finish_int16)
#define SNUGFIT_INT16_DOTS_KERNEL(name, sum, run, finish)                                        \
  SNUGFIT_DOTS_KERNEL(name, SNUGFIT_PAIR, SNUGFIT_PAIR, sum, int16_t, snugfit_int16_bounds, run, \
                      finish)

#endif
