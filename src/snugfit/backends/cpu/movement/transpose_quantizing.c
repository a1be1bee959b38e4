/* Transposes float32 to int8 or uint8. */
#include "common/quantize.h"
#include "movement/converting.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_placement place;
  snugfit_nest nest;
  snugfit_quantizer quantizer;
} snugfit_transpose_quantizing_params;

SNUGFIT_INLINED void snugfit_quantize_line(const snugfit_quantizer *q, int32_t even,
                                           snugfit_axis axis, uint8_t *to, const uint8_t *from) {
  SNUGFIT_CONVERT_LINE(
      axis, 4, 1, snugfit_f32v, snugfit_gather_reals((const float *)at, sources),
      snugfit_scatter_s8_s32((int8_t *)place, targets, snugfit_quantize_f32(x, q, 8, even)));
}

SNUGFIT_KERNEL void snugfit_transpose_quantizing(const snugfit_transpose_quantizing_params *p,
                                                 int32_t first, int32_t end, const void *input,
                                                 void *output) {
  const snugfit_quantizer q = p->quantizer;
  /* Vectors get a loop for each rounding. */
  if (SNUGFIT_F32_LANES > 1 && q.even) {
    SNUGFIT_EACH_MOVED_LINE(snugfit_quantize_line(&q, 1, p->nest.axes[0], to, from))
  } else {
    SNUGFIT_EACH_MOVED_LINE(snugfit_quantize_line(&q, q.even, p->nest.axes[0], to, from))
  }
}
