/* Divides int8 or uint8 vectors by their length, in steps of 1/128. The output may be the input. */
#ifndef SNUGFIT_NORMALIZE_BYTES_H
#define SNUGFIT_NORMALIZE_BYTES_H

#include "common/inverse_root.h"
#include "normalization/each_line.h"

typedef struct {
  snugfit_rows input, output;
  int32_t depth; /* so small that the squares sum within int32 */
  int32_t zero;
} snugfit_normalize_bytes_params;

SNUGFIT_INLINED void snugfit_normalize_line(snugfit_element type, const uint8_t *from, uint8_t *to,
                                            int32_t depth, int32_t zero) {
  snugfit_s32v squares = snugfit_splat_s32(0);
  SNUGFIT_WALK(depth, 4, snugfit_s32v, 1, from, snugfit_load_lanes(type, at, lanes),
               const snugfit_s32v steps = snugfit_only_integers(snugfit_sub_n_s32(x, zero), lanes);
               squares = snugfit_add_s32(squares, snugfit_mul_s32(steps, steps)), );
  const snugfit_scale root = snugfit_inverse_root(snugfit_add_across_s32(0, squares));

  /* uint8 gets the 7 fractional bits before it is scaled, and int8 while. */
  const int is_signed = type == SNUGFIT_OF_INT8;
  const int32_t shift = root.shift + 7 * is_signed;
  const int32_t raised = 1 << (7 * !is_signed + snugfit_larger(shift, 0));
  const int32_t middle = is_signed ? 0 : 128;
#define SNUGFIT_RAISED snugfit_mul_n_s32(snugfit_sub_n_s32(x, zero), raised)
  if (shift < 0) {
    SNUGFIT_MAP(
        type, to, type, from, depth, 1,
        snugfit_saturate_lanes(
            type, snugfit_add_n_s32(snugfit_requantize_s32(SNUGFIT_RAISED, root.multiplier, shift),
                                    middle)));
  } else {
    SNUGFIT_MAP(type, to, type, from, depth, 1,
                snugfit_saturate_lanes(
                    type, snugfit_add_n_s32(
                              snugfit_multiply_high_s32(SNUGFIT_RAISED, root.multiplier), middle)));
  }
#undef SNUGFIT_RAISED
}

#define SNUGFIT_NORMALIZING_KERNEL(name, type)                                                    \
  typedef snugfit_normalize_bytes_params name##_params;                                           \
                                                                                                  \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           void *output) {                                                        \
    SNUGFIT_ALONG_LINES(1, 1, snugfit_normalize_line(type, a, to, p->depth, p->zero))             \
  }

#endif
