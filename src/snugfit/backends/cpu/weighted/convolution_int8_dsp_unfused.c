/* Any int8 convolution for the DSP extension, on two pixels and one channel pair at a time.
 *
 * A record is: 2 biases, [step] weights, the pair's first channel, 2 multipliers, and a word that
 * begins with 2 shifts. A layer of one channel has it in both lanes.
 */
#include "weighted/dsp_convolution.h"

typedef snugfit_dsp_convolution snugfit_convolution_int8_dsp_unfused_params;

/* sums[pixel][channel]. For two pixels, 10 cycles for 8 products. */
SNUGFIT_INLINED void snugfit_dsp_unfused_step(int pixels, snugfit_dsp_word *patch,
                                              snugfit_dsp_word *filter, uint32_t sums[2][2]) {
  const uint32_t weights = filter[0], a = patch[0], b = pixels == 2 ? patch[1] : 0;
  const uint32_t first = snugfit_even_bytes(weights), second = snugfit_odd_bytes(weights);
  sums[0][0] = snugfit_add_products(sums[0][0], a, first);
  if (pixels == 2) sums[1][0] = snugfit_add_products(sums[1][0], b, first);
  sums[0][1] = snugfit_add_products(sums[0][1], a, second);
  if (pixels == 2) sums[1][1] = snugfit_add_products(sums[1][1], b, second);
}

SNUGFIT_INLINED void snugfit_dsp_unfused(int pixels, const snugfit_dsp_job *job, int8_t *a,
                                         int8_t *b) {
  const snugfit_dsp_finish *const finish = &job->p->finish;
  const int32_t lane = job->p->channels > 1;
  snugfit_dsp_word *filters = job->filters;
  do {
    snugfit_dsp_word *patch = job->patches, *const end = job->patches_end;
    const uint32_t low = filters[0], high = filters[1];
    uint32_t sums[2][2] = {{low, high}, {low, high}};
    for (filters += 2; (end - patch) & 6; patch += 2, ++filters) {
      snugfit_dsp_unfused_step(pixels, patch, filters, sums);
    }
    for (; patch != end; patch += 8, filters += 4) {
      snugfit_dsp_unfused_step(pixels, patch, filters, sums);
      snugfit_dsp_unfused_step(pixels, patch + 2, filters + 1, sums);
      snugfit_dsp_unfused_step(pixels, patch + 4, filters + 2, sums);
      snugfit_dsp_unfused_step(pixels, patch + 6, filters + 3, sums);
    }
    const uint32_t at = filters[0], m0 = filters[1], m1 = filters[2], shifts = filters[3];
    const uint32_t s0 = shifts & 0xFF, s1 = shifts >> 8;
    const int32_t shortcut = job->shortcut;
    a[at] = snugfit_dsp_result(sums[0][0], m0, s0, shortcut, finish);
    if (pixels == 2) b[at] = snugfit_dsp_result(sums[1][0], m0, s0, shortcut, finish);
    a[at + lane] = snugfit_dsp_result(sums[0][1], m1, s1, shortcut, finish);
    if (pixels == 2) b[at + lane] = snugfit_dsp_result(sums[1][1], m1, s1, shortcut, finish);
    filters += 4;
  } while (filters != job->filters_end);
}

SNUGFIT_OUTLINED void snugfit_dsp_unfused_two(const snugfit_dsp_job *job, int8_t *a, int8_t *b) {
  snugfit_dsp_unfused(2, job, a, b);
}

SNUGFIT_OUTLINED void snugfit_dsp_unfused_one(const snugfit_dsp_job *job, int8_t *a) {
  snugfit_dsp_unfused(1, job, a, a);
}

SNUGFIT_KERNEL void snugfit_convolution_int8_dsp_unfused(
    const snugfit_convolution_int8_dsp_unfused_params *p, int32_t first, int32_t end,
    const void *input, const void *filters, void *patches, void *output) {
  const snugfit_dsp_job job = snugfit_dsp_job_of(p, filters, patches, 0);
  snugfit_dsp_convolve(&job, first, end, input, patches, output, snugfit_dsp_unfused_two,
                       snugfit_dsp_unfused_one);
}
