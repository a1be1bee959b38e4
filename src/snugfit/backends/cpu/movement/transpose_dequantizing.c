/* Transposes int8 or uint8 to float32. */
#include "common/quantize.h"
#include "movement/converting.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_placement place;
  snugfit_nest nest;
  int32_t flip; /* the bits that make a uint8 of an input */
  int32_t zero; /* as such a uint8 */
  float scale;
} snugfit_transpose_dequantizing_params;

SNUGFIT_KERNEL void snugfit_transpose_dequantizing(const snugfit_transpose_dequantizing_params *p,
                                                   int32_t first, int32_t end, const void *input,
                                                   void *output) {
  const snugfit_s32v flip = snugfit_splat_s32(p->flip);
  const int32_t zero = p->zero;
  const float scale = p->scale;
  SNUGFIT_EACH_MOVED_LINE(SNUGFIT_CONVERT_LINE(
      p->nest.axes[0], 1, 4, snugfit_s32v, snugfit_gather_u8_s32(at, sources),
      snugfit_scatter_reals((float *)place, targets,
                            snugfit_dequantize_s32(snugfit_xor_s32(x, flip), zero, scale))))
}
