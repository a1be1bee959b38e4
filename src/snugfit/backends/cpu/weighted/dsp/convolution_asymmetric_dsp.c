/* An asymmetric convolution for the DSP extension, in fused pairs. */
#include "weighted/dsp/fused.h"
#include "weighted/dsp/totals.h"

typedef snugfit_dsp_convolution snugfit_convolution_asymmetric_dsp_params;

SNUGFIT_OUTLINED void snugfit_dsp_totals_fused_two(const snugfit_dsp_job *job, int8_t *a,
                                                   int8_t *b) {
  snugfit_dsp_totals(2, job);
  snugfit_dsp_fused_tile(job->p)(job, a, b);
}

SNUGFIT_OUTLINED void snugfit_dsp_totals_fused_one(const snugfit_dsp_job *job, int8_t *a) {
  snugfit_dsp_totals(1, job);
  snugfit_dsp_fused_one(job, a);
}

SNUGFIT_KERNEL void snugfit_convolution_asymmetric_dsp(
    const snugfit_convolution_asymmetric_dsp_params *p, int32_t first, int32_t end,
    const void *input, const void *filters, void *patches, void *output) {
  snugfit_dsp_convolve(p, first, end, input, filters, patches, output, snugfit_dsp_totals_fused_two,
                       snugfit_dsp_totals_fused_one);
}
