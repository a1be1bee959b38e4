/* What the DSP extension's convolutions share: they gather the inputs under two windows at a time
 * in `patches`, for a micro-kernel to multiply by the filters.
 *
 * A *step* of depth is two inputs, widened to the halves of a word, and in `patches` the two pixels
 * alternate by steps. Four adjacent inputs make two steps, the even inputs and the odd ones. Those
 * that are left at the end of a run go in order, and are rounded up against a weight of zero.
 *
 * `filters` is a record for each block of channels. A record names its first channel, so a launch
 * can be given any range of them, and the last block can move back so as to be full.
 */
#ifndef SNUGFIT_DSP_CONVOLUTION_H
#define SNUGFIT_DSP_CONVOLUTION_H

#include "weighted/dsp_finish.h"
#include "weighted/patch.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_filter_axis vertical;
  snugfit_runs runs;
  int32_t steps;                      /* under one window */
  int32_t channels;                   /* of the output */
  int32_t first_channel, end_channel; /* that the records cover */
  int32_t filters_words;
  int32_t input_zero_point;
  snugfit_dsp_finish finish;
} snugfit_dsp_convolution;

/* What a micro-kernel needs for every pixel of a call. Assembly reads the first six in order. */
typedef struct {
  snugfit_dsp_word *patches, *patches_end, *filters_end;
  int32_t shortcut;
  int32_t skipped; /* steps of an unrolled loop, on its first turn */
  snugfit_dsp_word *filters;
  const snugfit_dsp_convolution *p;
} snugfit_dsp_job;

/* Micro-kernels compute the channels of all records: for both pixels, or for the first alone. */
typedef void snugfit_dsp_two_pixels(const snugfit_dsp_job *job, int8_t *a, int8_t *b);
typedef void snugfit_dsp_one_pixel(const snugfit_dsp_job *job, int8_t *a);

SNUGFIT_INLINED void snugfit_dsp_widen(uint32_t *patch, uint32_t word) {
  SNUGFIT_IN_ORDER uint32_t *const steps = patch;
  steps[0] = snugfit_even_bytes(word);
  steps[2] = snugfit_odd_bytes(word);
}

/* Widens a run that meets no padding, of one pixel or also of the one `apart` bytes further on. */
SNUGFIT_INLINED uint32_t *snugfit_dsp_widen_inside(int pixels, uint32_t *patch, const int8_t *a,
                                                   int32_t apart, int32_t bytes) {
  for (const int8_t *const end = a + (bytes & ~3); a != end; a += 4, patch += 4) {
    const uint32_t second = pixels == 2 ? snugfit_four_inputs(a + apart) : 0;
    snugfit_dsp_widen(patch, snugfit_four_inputs(a));
    if (pixels == 2) snugfit_dsp_widen(patch + 1, second);
  }
  for (int32_t left = bytes & 3; left > 0; left -= 2, a += 2, patch += 2) {
    const int8_t *const next = a + (left > 1);
    patch[0] = snugfit_low_halves((uint32_t)a[0], (uint32_t)next[0]);
    if (pixels == 2) patch[1] = snugfit_low_halves((uint32_t)a[apart], (uint32_t)next[apart]);
  }
  return patch;
}

SNUGFIT_INLINED uint32_t snugfit_dsp_input(const int8_t *line, int32_t at, int32_t size,
                                           int32_t padding) {
  return (uint32_t)((uint32_t)at < (uint32_t)size ? line[at] : padding);
}

/* Widens the inputs [at, end) of a line of `size`, beyond which lies padding. */
SNUGFIT_INLINED uint32_t *snugfit_dsp_widen_edge(uint32_t *patch, const int8_t *line, int32_t at,
                                                 int32_t end, int32_t size, int32_t padding) {
  for (; at + 4 <= end; at += 4, patch += 4) {
    if (at >= 0 && at + 4 <= size) {
      snugfit_dsp_widen(patch, snugfit_four_inputs(line + at));
    } else if (at <= -4 || at >= size) {
      patch[0] = patch[2] = 0x00010001u * (uint16_t)padding;
    } else {
      for (int32_t odd = 0; odd < 2; ++odd) {
        patch[2 * odd] = snugfit_low_halves(snugfit_dsp_input(line, at + odd, size, padding),
                                            snugfit_dsp_input(line, at + odd + 2, size, padding));
      }
    }
  }
  for (; at < end; at += 2, patch += 2) {
    *patch = snugfit_low_halves(snugfit_dsp_input(line, at, size, padding),
                                snugfit_dsp_input(line, at + 1, size, padding));
  }
  return patch;
}

/* Any one window, padding and all. */
SNUGFIT_OUTLINED void snugfit_dsp_gather(const snugfit_dsp_convolution *p, const int8_t *input,
                                         const snugfit_lines *shared, int32_t start,
                                         uint32_t *patch) {
  snugfit_lines lines = *shared;
  const snugfit_runs runs = p->runs;
  for (int32_t row = 0, rows = p->vertical.size; row < rows; ++row) {
    const int32_t size = row >= lines.first && row < lines.end ? p->input.bytes : 0;
    const int8_t *const line = size ? input + lines.offset : input;
    int32_t at = start, left = runs.count;
    do {
      const int32_t end = at + runs.bytes;
      patch = at >= 0 && end <= size
                  ? snugfit_dsp_widen_inside(1, patch, line + at, 0, runs.bytes)
                  : snugfit_dsp_widen_edge(patch, line, at, end, size, p->input_zero_point);
      at += runs.spacing;
    } while (--left);
    if (size) lines.offset = snugfit_next_line(lines);
  }
}

/* One or two windows that are one run wide and meet no padding. `input` is at their first column.
 */
SNUGFIT_INLINED void snugfit_dsp_gather_solid(int pixels, snugfit_lines lines, const int8_t *input,
                                              int32_t apart, int32_t bytes, uint32_t *patch) {
  for (;; lines.offset = snugfit_next_line(lines)) {
    patch = snugfit_dsp_widen_inside(pixels, patch, input + lines.offset, apart, bytes);
    if (--lines.end == 0) break;
  }
}

SNUGFIT_OUTLINED void snugfit_dsp_clamp_rows(const snugfit_dsp_convolution *p, int32_t first,
                                             int32_t end, void *output) {
  const int32_t count = p->end_channel - p->first_channel;
  const int32_t run = count == p->channels ? p->output.bytes : count;
  for (int32_t y = first; y < end; ++y) {
    int8_t *const row = snugfit_write_row(output, p->output, y);
    for (int32_t at = p->first_channel; at < p->output.bytes; at += run + p->channels - count) {
      snugfit_dsp_clamp(&p->finish.range, row + at, run);
    }
  }
}

SNUGFIT_INLINED snugfit_dsp_job snugfit_dsp_job_of(const snugfit_dsp_convolution *p,
                                                   const uint32_t *filters, const uint32_t *patches,
                                                   int32_t skipped) {
  const snugfit_dsp_job job = {patches,
                               patches + 2 * p->steps,
                               filters + p->filters_words,
                               p->finish.shortcut,
                               skipped,
                               filters,
                               p};
  return job;
}

SNUGFIT_INLINED void snugfit_dsp_convolve(const snugfit_dsp_job *job, int32_t first, int32_t end,
                                          const int8_t *input, uint32_t *patches, void *output,
                                          snugfit_dsp_two_pixels *two, snugfit_dsp_one_pixel *one) {
  const snugfit_dsp_convolution *const p = job->p;
  /* Copies, since `p` may be in slow memory, whose cache the filters flush for every pair. */
  const int32_t stride = p->runs.stride, bytes = p->runs.bytes, channels = p->channels;
  int8_t *waiting = NULL; /* the result of a pixel without a partner yet, maybe from a row above */
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines lines = snugfit_lines_of(&p->vertical, p->input, y);
    const int32_t solid_end = (int32_t)snugfit_solid_end(&p->vertical, p->input, &p->runs, lines);
    int8_t *result = snugfit_write_row(output, p->output, y);
    const int8_t *const last = result + p->output.bytes - channels;
    for (int32_t start = -p->runs.pad; result <= last; start += stride, result += channels) {
      if (!waiting && start >= 0 && start + stride < solid_end && result != last) {
        snugfit_dsp_gather_solid(2, lines, input + start, stride, bytes, patches);
        waiting = result;
        start += stride;
        result += channels;
      } else {
        uint32_t *const patch = waiting ? patches + 1 : patches;
        if (start >= 0 && start < solid_end) {
          snugfit_dsp_gather_solid(1, lines, input + start, 0, bytes, patch);
        } else {
          snugfit_dsp_gather(p, input, &lines, start, patch);
        }
        if (!waiting) {
          waiting = result;
          continue;
        }
      }
      two(job, waiting, result);
      waiting = NULL;
    }
  }
  if (waiting) one(job, waiting);
  if (p->finish.clamped) snugfit_dsp_clamp_rows(p, first, end, output);
}

#endif
