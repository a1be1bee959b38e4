/* The DSP extension's micro-kernels for any layer, on two pixels and one channel pair at a time.
 *
 * A record is: 2 biases, [step] weights, the pair's first channel, 2 multipliers, and a word that
 * begins with 2 shifts. A group of one channel has it in both lanes.
 */
#ifndef SNUGFIT_DSP_UNFUSED_H
#define SNUGFIT_DSP_UNFUSED_H

#include "weighted/dsp/convolution.h"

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

/* A layer that is `usual` has the shortcut, and two channels or more. */
SNUGFIT_INLINED void snugfit_dsp_unfused(int usual, int pixels, const snugfit_dsp_job *job,
                                         int8_t *a, int8_t *b) {
  const snugfit_dsp_finish *const finish = &job->p->finish;
  const int32_t lane = usual || job->p->filters > 1;
  /* No registers are left for these, and so they are loaded in runs. */
  snugfit_dsp_word *const SNUGFIT_IN_ORDER patches = job->patches;
  snugfit_dsp_word *const SNUGFIT_IN_ORDER loose_end = patches + 2 * (job->p->steps & 3);
  snugfit_dsp_word *const SNUGFIT_IN_ORDER filters_end = job->filters_end;
  int8_t *const SNUGFIT_IN_ORDER results[2] = {a, b};
  const SNUGFIT_IN_ORDER int32_t any_shortcut = job->shortcut;
  snugfit_dsp_word *filters = job->filters, *const end = job->patches_end;
  do {
    snugfit_dsp_word *patch = patches, *const loose = loose_end;
    const uint32_t low = filters[0], high = filters[1];
    uint32_t sums[2][2] = {{low, high}, {low, high}};
    for (filters += 2; patch != loose; patch += 2, ++filters) {
      snugfit_dsp_unfused_step(pixels, patch, filters, sums);
    }
    for (; patch != end; patch += 8, filters += 4) {
      snugfit_dsp_unfused_step(pixels, patch, filters, sums);
      snugfit_dsp_unfused_step(pixels, patch + 2, filters + 1, sums);
      snugfit_dsp_unfused_step(pixels, patch + 4, filters + 2, sums);
      snugfit_dsp_unfused_step(pixels, patch + 6, filters + 3, sums);
    }
    const uint32_t at = filters[0], m0 = filters[1], m1 = filters[2], shifts = filters[3];
    const int32_t shortcut = any_shortcut;
    int8_t *const x = results[0] + at, *const y = pixels == 2 ? results[1] + at : x;
    if (usual || shortcut) {
      snugfit_dsp_store_two(0, sums[0][0], sums[0][1], m0, m1, shifts, shifts >> 8, shortcut, x,
                            x + lane);
      if (pixels == 2) {
        snugfit_dsp_store_two(0, sums[1][0], sums[1][1], m0, m1, shifts, shifts >> 8, shortcut, y,
                              y + lane);
      }
    } else {
      snugfit_dsp_store_one(finish, sums[0][0], m0, shifts, x);
      snugfit_dsp_store_one(finish, sums[0][1], m1, shifts >> 8, x + lane);
      if (pixels == 2) snugfit_dsp_store_one(finish, sums[1][0], m0, shifts, y);
      if (pixels == 2) snugfit_dsp_store_one(finish, sums[1][1], m1, shifts >> 8, y + lane);
    }
    filters += 4;
  } while (filters != filters_end);
}

SNUGFIT_OUTLINED void snugfit_dsp_unfused_two_usual(const snugfit_dsp_job *job, int8_t *a,
                                                    int8_t *b) {
  snugfit_dsp_unfused(1, 2, job, a, b);
}

SNUGFIT_OUTLINED void snugfit_dsp_unfused_two(const snugfit_dsp_job *job, int8_t *a, int8_t *b) {
  snugfit_dsp_unfused(0, 2, job, a, b);
}

SNUGFIT_OUTLINED void snugfit_dsp_unfused_one(const snugfit_dsp_job *job, int8_t *a) {
  snugfit_dsp_unfused(0, 1, job, a, a);
}

SNUGFIT_INLINED snugfit_dsp_two_pixels *snugfit_dsp_unfused_tile(const snugfit_dsp_convolution *p) {
  return p->finish.shortcut && p->filters > 1 ? snugfit_dsp_unfused_two_usual
                                              : snugfit_dsp_unfused_two;
}

#endif
