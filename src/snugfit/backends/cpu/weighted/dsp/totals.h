/* Completes the patches of an asymmetric layer, just before a micro-kernel takes them.
 *
 * The gathered steps are followed by one more for each 128 of them, whose halves are minus the
 * totals of theirs. So many bytes cannot overflow a half.
 */
#ifndef SNUGFIT_DSP_TOTALS_H
#define SNUGFIT_DSP_TOTALS_H

#include "weighted/dsp/convolution.h"

enum { SNUGFIT_DSP_TOTALLED_STEPS = 128 };

/* Gathering extends every byte by its sign, which this undoes for uint8. That does no harm to the
 * padding, which stays for the next pixels. */
SNUGFIT_INLINED void snugfit_dsp_total_step(int is_unsigned, int pixels, uint32_t *patch,
                                            uint32_t totals[2]) {
  SNUGFIT_IN_ORDER uint32_t *const step = patch;
  uint32_t a = step[0], b = pixels == 2 ? step[1] : 0;
  if (is_unsigned) step[0] = a = snugfit_even_unsigned(a);
  if (is_unsigned && pixels == 2) step[1] = b = snugfit_even_unsigned(b);
  totals[0] = snugfit_subtract_halves(totals[0], a);
  if (pixels == 2) totals[1] = snugfit_subtract_halves(totals[1], b);
}

SNUGFIT_INLINED void snugfit_dsp_totals_of(int is_unsigned, int pixels,
                                           const snugfit_dsp_job *job) {
  uint32_t *patch = job->patches;
  int32_t left = job->p->gathered;
  for (uint32_t *total = patch + 2 * left; left > 0;
       left -= SNUGFIT_DSP_TOTALLED_STEPS, total += 2) {
    const int32_t steps = left < SNUGFIT_DSP_TOTALLED_STEPS ? left : SNUGFIT_DSP_TOTALLED_STEPS;
    const uint32_t *const end = patch + 2 * steps;
    uint32_t totals[2] = {0, 0};
    for (; (end - patch) & 6; patch += 2) {
      snugfit_dsp_total_step(is_unsigned, pixels, patch, totals);
    }
    for (; patch != end; patch += 8) {
      snugfit_dsp_total_step(is_unsigned, pixels, patch, totals);
      snugfit_dsp_total_step(is_unsigned, pixels, patch + 2, totals);
      snugfit_dsp_total_step(is_unsigned, pixels, patch + 4, totals);
      snugfit_dsp_total_step(is_unsigned, pixels, patch + 6, totals);
    }
    total[0] = totals[0], total[1] = totals[1];
  }
}

SNUGFIT_INLINED void snugfit_dsp_totals(int pixels, const snugfit_dsp_job *job) {
  if (job->p->is_unsigned) {
    snugfit_dsp_totals_of(1, pixels, job);
  } else {
    snugfit_dsp_totals_of(0, pixels, job);
  }
}

#endif
