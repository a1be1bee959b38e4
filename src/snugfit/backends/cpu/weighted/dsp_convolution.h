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
  int32_t pointwise; /* each window is one pixel of the input */
  int32_t width;     /* of the output */
  int32_t
      solid_end;    /* the first output whose window passes the right edge, or 0 for several runs */
  int32_t steps;    /* under one window */
  int32_t skipped;  /* steps of an unrolled loop, on its first turn */
  int32_t channels; /* of the output */
  int32_t first_channel, end_channel; /* that the records cover */
  int32_t filters_words;
  int32_t input_zero_point;
  snugfit_dsp_finish finish;
} snugfit_dsp_convolution;

/* Micro-kernels compute the channels of all records: for both pixels, or for the first alone. */
typedef struct snugfit_dsp_job snugfit_dsp_job;
typedef void snugfit_dsp_two_pixels(const snugfit_dsp_job *job, int8_t *a, int8_t *b);
typedef void snugfit_dsp_one_pixel(const snugfit_dsp_job *job, int8_t *a);

/* What all pixels of a call share. Assembly reads the first six fields in order. */
struct snugfit_dsp_job {
  uint32_t *patches, *patches_end;
  snugfit_dsp_word *filters_end;
  int32_t shortcut, skipped;
  snugfit_dsp_word *filters;
  const snugfit_dsp_convolution *p;
  snugfit_dsp_two_pixels *two;
};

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
  if (bytes & 2) {
    patch[0] = snugfit_low_halves((uint32_t)a[0], (uint32_t)a[1]);
    if (pixels == 2) patch[1] = snugfit_low_halves((uint32_t)a[apart], (uint32_t)a[apart + 1]);
    a += 2, patch += 2;
  }
  if (bytes & 1) {
    const int8_t first = a[0], second = a[apart];
    patch[0] = (uint32_t)first;
    if (pixels == 2) patch[1] = (uint32_t)second;
    patch += 2;
  }
  return patch;
}

/* A step of any two places in a line of `size`, beyond which lies padding. */
SNUGFIT_INLINED uint32_t snugfit_dsp_two_inputs(const int8_t *line, int32_t low, int32_t high,
                                                int32_t size, int32_t padding) {
  return snugfit_low_halves((uint32_t)((uint32_t)low < (uint32_t)size ? line[low] : padding),
                            (uint32_t)((uint32_t)high < (uint32_t)size ? line[high] : padding));
}

/* Widens the run [at, end) of such a line. */
SNUGFIT_INLINED uint32_t *snugfit_dsp_widen_edge(uint32_t *patch, const int8_t *line, int32_t at,
                                                 int32_t end, int32_t size, int32_t padding) {
  const int32_t last = size < end ? size - 4 : end - 4; /* at which a word of the line may begin */
  while (at + 4 <= end) {
    if (at >= 0 && at <= last) {
      do {
        snugfit_dsp_widen(patch, snugfit_four_inputs(line + at));
        at += 4, patch += 4;
      } while (at <= last);
      continue;
    }
    if (at <= -4 || at >= size) {
      patch[0] = patch[2] = 0x00010001u * (uint16_t)padding;
    } else {
      patch[0] = snugfit_dsp_two_inputs(line, at, at + 2, size, padding);
      patch[2] = snugfit_dsp_two_inputs(line, at + 1, at + 3, size, padding);
    }
    at += 4, patch += 4;
  }
  for (; at < end; at += 2, patch += 2)
    *patch = snugfit_dsp_two_inputs(line, at, at + 1, size, padding);
  return patch;
}

/* One line of a window that may meet the padding at its sides, or has several runs. */
SNUGFIT_OUTLINED uint32_t *snugfit_dsp_widen_line(const snugfit_dsp_convolution *p,
                                                  const int8_t *line, int32_t at, uint32_t *patch) {
  const int32_t bytes = p->runs.bytes, size = p->input.bytes, padding = p->input_zero_point;
  for (int32_t left = p->runs.count;; at += p->runs.spacing) {
    patch = snugfit_dsp_widen_edge(patch, line, at, at + bytes, size, padding);
    if (--left == 0) return patch;
  }
}

SNUGFIT_INLINED uint32_t *snugfit_dsp_pad(uint32_t *patch, int32_t steps, int32_t padding) {
  for (; steps > 0; --steps, patch += 2) *patch = 0x00010001u * (uint16_t)padding;
  return patch;
}

/* Any one window, padding and all. */
SNUGFIT_OUTLINED void snugfit_dsp_gather(const snugfit_dsp_convolution *p, const int8_t *input,
                                         const snugfit_lines *shared, int32_t start,
                                         uint32_t *patch) {
  snugfit_lines lines = *shared;
  const int32_t bytes = p->runs.bytes, line_steps = p->runs.count * ((bytes + 1) >> 1);
  const int inside = p->runs.count == 1 && start >= 0 && start + bytes <= p->input.bytes;
  patch = snugfit_dsp_pad(patch, lines.first * line_steps, p->input_zero_point);
  for (; lines.first < lines.end; ++lines.first, lines.offset = snugfit_next_line(lines)) {
    const int8_t *const line = input + lines.offset;
    patch = inside ? snugfit_dsp_widen_inside(1, patch, line + start, 0, bytes)
                   : snugfit_dsp_widen_line(p, line, start, patch);
  }
  snugfit_dsp_pad(patch, (p->vertical.size - lines.end) * line_steps, p->input_zero_point);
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

/* The loops below are functions of their own so that each is one short piece of code, which fits
 * beside the micro-kernel in a cache of 1 KB. They copy what they need of `p`, which may be in slow
 * memory whose cache the filters flush. */

/* Pairs of adjacent windows that are one run wide and meet no padding. `input` is at the first's
 * first column. */
SNUGFIT_OUTLINED void snugfit_dsp_solid_pairs(const snugfit_dsp_job *job,
                                              const snugfit_lines *lines, const int8_t *input,
                                              int8_t *result, int32_t pairs) {
  const int32_t stride = job->p->runs.stride, bytes = job->p->runs.bytes;
  const int32_t channels = job->p->channels;
  for (;; input += 2 * stride, result += 2 * channels) {
    uint32_t *patch = job->patches;
    for (snugfit_lines rest = *lines; patch != job->patches_end;) {
      patch = snugfit_dsp_widen_inside(2, patch, input + rest.offset, stride, bytes);
      rest.offset = snugfit_next_line(rest);
    }
    job->two(job, result, result + channels);
    if (--pairs == 0) break;
  }
}

/* Returns the result of a last pixel that has no partner and is gathered, or NULL. */
SNUGFIT_OUTLINED int8_t *snugfit_dsp_windows(const snugfit_dsp_job *job, int32_t first, int32_t end,
                                             const int8_t *input, void *output) {
  const snugfit_dsp_convolution *const p = job->p;
  const int32_t stride = p->runs.stride, channels = p->channels, width = p->width;
  int8_t *waiting = NULL; /* maybe from a row above */
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines lines = snugfit_lines_of(&p->vertical, p->input, y);
    const int32_t solid_end = lines.end - lines.first == p->vertical.size ? p->solid_end : 0;
    int8_t *const row = snugfit_write_row(output, p->output, y);
    for (int32_t x = 0; x < width;) {
      const int32_t start = x * stride - p->runs.pad, pairs = (solid_end - x) >> 1;
      int8_t *const result = row + x * channels;
      if (!waiting && start >= 0 && pairs > 0) {
        snugfit_dsp_solid_pairs(job, &lines, input + start, result, pairs);
        x += 2 * pairs;
        continue;
      }
      snugfit_dsp_gather(p, input, &lines, start, job->patches + (waiting != NULL));
      if (waiting) job->two(job, waiting, result);
      waiting = waiting ? NULL : result;
      ++x;
    }
  }
  return waiting;
}

/* The same where each window is one pixel of the input. */
SNUGFIT_OUTLINED int8_t *snugfit_dsp_points(const snugfit_dsp_job *job, int32_t first, int32_t end,
                                            const int8_t *input, void *output) {
  const snugfit_dsp_convolution *const p = job->p;
  const int32_t stride = p->runs.stride, bytes = p->runs.bytes, channels = p->channels;
  const int8_t *values = NULL, *earlier = NULL;
  int8_t *result = NULL, *row_end = NULL, *waiting = NULL;
  for (int32_t y = first;; result += channels) {
    if (result != row_end) {
      values += stride;
    } else if (y < end) {
      values = snugfit_read_row(input, p->input, y * p->vertical.stride);
      result = snugfit_write_row(output, p->output, y++);
      row_end = result + p->output.bytes;
    } else {
      break;
    }
    if (waiting) {
      snugfit_dsp_widen_inside(2, job->patches, earlier, (int32_t)(values - earlier), bytes);
      job->two(job, waiting, result);
      waiting = NULL;
    } else {
      waiting = result, earlier = values;
    }
  }
  if (waiting) snugfit_dsp_widen_inside(1, job->patches, earlier, 0, bytes);
  return waiting;
}

SNUGFIT_INLINED void snugfit_dsp_convolve(const snugfit_dsp_convolution *p, int32_t first,
                                          int32_t end, const int8_t *input, const uint32_t *filters,
                                          uint32_t *patches, void *output,
                                          snugfit_dsp_two_pixels *two, snugfit_dsp_one_pixel *one) {
  const snugfit_dsp_job job = {.patches = patches,
                               .patches_end = patches + 2 * p->steps,
                               .filters_end = filters + p->filters_words,
                               .shortcut = p->finish.shortcut,
                               .skipped = p->skipped,
                               .filters = filters,
                               .p = p,
                               .two = two};
  int8_t *const last = p->pointwise ? snugfit_dsp_points(&job, first, end, input, output)
                                    : snugfit_dsp_windows(&job, first, end, input, output);
  if (last) one(&job, last);
  if (p->finish.clamped) snugfit_dsp_clamp_rows(p, first, end, output);
}

#endif
