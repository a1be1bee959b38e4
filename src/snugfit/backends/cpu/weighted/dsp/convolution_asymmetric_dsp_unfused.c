/* An asymmetric convolution for the DSP extension, whose channels are not fused. */
#include "weighted/dsp/totals.h"
#include "weighted/dsp/unfused.h"

typedef snugfit_dsp_convolution snugfit_convolution_asymmetric_dsp_unfused_params;

SNUGFIT_OUTLINED void snugfit_dsp_totals_unfused_two(const snugfit_dsp_job *job, int8_t *a,
                                                     int8_t *b) {
  snugfit_dsp_totals(2, job);
  snugfit_dsp_unfused_tile(job->p)(job, a, b);
}

SNUGFIT_OUTLINED void snugfit_dsp_totals_unfused_one(const snugfit_dsp_job *job, int8_t *a) {
  snugfit_dsp_totals(1, job);
  snugfit_dsp_unfused_one(job, a);
}

SNUGFIT_KERNEL void snugfit_convolution_asymmetric_dsp_unfused(
    const snugfit_convolution_asymmetric_dsp_unfused_params *p, int32_t first, int32_t end,
    const void *input, const void *filters, void *patches, void *output) {
  snugfit_dsp_convolve(p, first, end, input, filters, patches, output,
                       snugfit_dsp_totals_unfused_two, snugfit_dsp_totals_unfused_one);
}
