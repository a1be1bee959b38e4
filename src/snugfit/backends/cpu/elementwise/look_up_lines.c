/* A smooth function from a byte to a byte, in half the size of look_up.c's table and with the same
 * results. The output may be the input.
 *
 * A word holds a line for eight inputs. From the top: its start, its slope in eighths, and for each
 * input two bits to add.
 */
#include "common/runs.h"

typedef struct {
  snugfit_rows input, output;
} snugfit_look_up_lines_params;

SNUGFIT_INLINED snugfit_s32v snugfit_look_up_line(const int32_t *table, snugfit_s32v x) {
  const snugfit_s32v word = snugfit_gather_s32(table, snugfit_shift_right_s32(x, 3));
  const snugfit_s32v along = snugfit_and_s32(x, snugfit_splat_s32(7));
  const snugfit_s32v slope = snugfit_shift_right_s32(snugfit_shift_left_s32(word, 8), 24);
  const snugfit_s32v rise = snugfit_shift_right_s32(snugfit_mul_s32(slope, along), 3);
  const snugfit_s32v bits = snugfit_shift_right_each_s32(word, snugfit_add_s32(along, along));
  const snugfit_s32v line = snugfit_add_s32(snugfit_shift_right_s32(word, 24), rise);
  return snugfit_add_s32(line, snugfit_and_s32(bits, snugfit_splat_s32(3)));
}

SNUGFIT_KERNEL void snugfit_look_up_lines(const snugfit_look_up_lines_params *p, int32_t first,
                                          int32_t end, const void *input, const void *table,
                                          void *output) {
  SNUGFIT_EACH_RUN(uint8_t, uint8_t,
                   SNUGFIT_RUN(uint8_t, uint8_t, 4, snugfit_look_up_line(table, x)))
}
