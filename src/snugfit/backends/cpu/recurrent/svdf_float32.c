/* An SVDF layer whose history is float32. */
#include "recurrent/blocks_float32.h"
#include "recurrent/svdf.h"

static inline void snugfit_weigh_float32_histories(const snugfit_block_layer *block,
                                                   const void *values, int32_t channel,
                                                   int32_t count, void *results) {
  const int32_t span = block->p->packing.depth;
  const float low = block->p->weighting.low, high = block->p->weighting.high;
  if (!block->p->packing.pitch) {
    snugfit_weigh_histories(block, values, channel, count, results);
    return;
  }
  const float *const biases = (const float *)block->layer.biases + channel;
  const uint8_t *weights =
      (const uint8_t *)block->layer.weights + channel * block->p->packing.pitch;
  for (int32_t j = 0; j < count; ++j) {
    uint8_t *past[SNUGFIT_MOST_PIXELS] = {snugfit_step(values, 4 * j * span)};
    snugfit_f32v sums[SNUGFIT_MOST_PIXELS];
    sums[0] = snugfit_splat_f32(0.0f);
    float scale = 1.0f;
    if (block->p->weighting.weight_size == 1) {
      snugfit_hybrid_dots(sums, 1, 1, past, &weights, span, 0);
      scale = *(const float *)block->layer.scales;
    } else {
      snugfit_real_dots(sums, 1, 1, past, &weights, span, 0);
    }
    const float sum = snugfit_add_across_f32(0.0f, sums[0]) * scale + biases[j];
    ((float *)results)[j] = snugfit_limit_real(sum, low, high);
  }
}

SNUGFIT_SVDF_KERNEL(snugfit_svdf_float32, float, snugfit_float32, snugfit_weigh_float32_block,
                    snugfit_float32, snugfit_weigh_float32_histories)
