/* An SVDF layer whose history is int8. */
#include "recurrent/svdf.h"
#include "weighted/products_int8.h"

typedef snugfit_svdf snugfit_svdf_int8_params;

SNUGFIT_KERNEL void snugfit_svdf_int8(const snugfit_svdf *p, int32_t first, int32_t end,
                                      const void *input, const void *feature_weights,
                                      const void *feature_biases, const void *feature_scales,
                                      const void *time_weights, const void *time_biases,
                                      const void *time_scales, void *history, void *output) {
  const snugfit_weigher feature =
      snugfit_int8_weigher(&p->feature, feature_weights, feature_biases, feature_scales);
  const snugfit_weigher timing =
      snugfit_int8_weigher(&p->time, time_weights, time_biases, time_scales);
  snugfit_svdf_rows(p, &feature, &timing, first, end, input, history, output);
}
