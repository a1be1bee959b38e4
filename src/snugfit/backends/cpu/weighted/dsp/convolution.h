/* What the DSP extension's convolutions share: they gather the inputs under two windows at a time
 * in `patches`, for a micro-kernel to multiply by the filters.
 *
 * `filters` is a record for each block of channels. A record names its first channel, so a launch
 * can be given any range of them, and the last block can move back so as to be full. Groups
 * run one after another, each with its own records.
 */
#ifndef SNUGFIT_DSP_CONVOLUTION_H
#define SNUGFIT_DSP_CONVOLUTION_H

#include "weighted/dsp/finish.h"
#include "weighted/dsp/gather.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_filter_axis vertical;
  snugfit_runs runs;
  int32_t pointwise; /* each window is one pixel of the input */
  int32_t column;    /* each row has one window, of one run that begins with the input's row */
  int32_t width;     /* of the output */
  int32_t solid_end; /* the first output that passes the right edge */
  int32_t steps;     /* under one window */
  int32_t skipped;   /* steps of an unrolled loop, on its first turn */
  int32_t pitch;     /* from one pixel's results to the next one's */
  int32_t groups, filters;            /* and the output channels of each */
  int32_t first_channel, end_channel; /* that the records cover */
  int32_t filters_words;              /* of one group */
  int32_t input_zero_point;
  int32_t gathered, is_unsigned; /* in an asymmetric layer: the steps before those of the totals */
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

/* The loops below are functions of their own so that each is one short piece of code, which fits
 * beside the micro-kernel in a cache of 1 KB. They copy what they need of `p`, which may be in slow
 * memory whose cache the filters flush. */

/* Pairs of adjacent windows that are one run wide and meet no padding at their sides. `input` is at
 * the first's first column. Only the lines that are not padding are gathered. */
SNUGFIT_OUTLINED void snugfit_dsp_solid_pairs(const snugfit_dsp_job *job,
                                              const snugfit_dsp_row *row, const int8_t *input,
                                              int8_t *result, int32_t pairs) {
  const int32_t stride = job->p->runs.stride, bytes = job->p->runs.bytes;
  const int32_t pitch = job->p->pitch;
  uint32_t *const top = job->patches + row->lines.first * row->pitch;
  uint32_t *const bottom = job->patches + row->lines.end * row->pitch;
  for (;; input += 2 * stride, result += 2 * pitch) {
    uint32_t *patch = top;
    for (snugfit_lines lines = row->lines; patch != bottom;
         lines.offset = snugfit_next_line(lines)) {
      patch = snugfit_dsp_widen_inside(2, patch, input + lines.offset, stride, bytes);
    }
    job->two(job, result, result + pitch);
    if (--pairs == 0) break;
  }
}

/* The same for windows of several runs. */
SNUGFIT_OUTLINED void snugfit_dsp_spaced_pairs(const snugfit_dsp_job *job,
                                               const snugfit_dsp_row *row, const int8_t *input,
                                               int8_t *result, int32_t pairs) {
  const snugfit_runs runs = job->p->runs;
  const int32_t pitch = job->p->pitch;
  uint32_t *const top = job->patches + row->lines.first * row->pitch;
  uint32_t *const bottom = job->patches + row->lines.end * row->pitch;
  for (;; input += 2 * runs.stride, result += 2 * pitch) {
    uint32_t *patch = top;
    for (snugfit_lines lines = row->lines; patch != bottom;
         lines.offset = snugfit_next_line(lines)) {
      const uint32_t *const line_end = patch + row->pitch;
      for (const int8_t *run = input + lines.offset;; run += runs.spacing) {
        patch = snugfit_dsp_widen_inside(2, patch, run, runs.stride, runs.bytes);
        if (patch == line_end) break;
      }
    }
    job->two(job, result, result + pitch);
    if (--pairs == 0) break;
  }
}

/* Pads one window's lines above and below the input. */
SNUGFIT_OUTLINED void snugfit_dsp_pad_lines(const snugfit_dsp_job *job, const snugfit_dsp_row *row,
                                            int32_t window) {
  const int32_t top = row->lines.first * row->pitch, bottom = row->lines.end * row->pitch;
  const int32_t words = (int32_t)(job->patches_end - job->patches);
  for (int32_t at = window; at < top; at += 2) job->patches[at] = row->padding;
  for (int32_t at = bottom + window; at < words; at += 2) job->patches[at] = row->padding;
}

/* Returns the result of a last pixel that has no partner and is gathered, or NULL. */
SNUGFIT_OUTLINED int8_t *snugfit_dsp_windows(const snugfit_dsp_job *job, int32_t first, int32_t end,
                                             const int8_t *input, void *output) {
  const snugfit_dsp_convolution *const p = job->p;
  const int32_t pitch = p->pitch, width = p->width, run_words = (p->runs.bytes + 1) & ~1;
  snugfit_dsp_row row;
  row.size = p->input.bytes;
  row.pitch = p->runs.count * run_words;
  row.padding = 0x00010001u * (uint16_t)p->input_zero_point;
  int8_t *waiting = NULL; /* maybe from a row above */
  for (int32_t y = first; y < end; ++y) {
    row.lines = snugfit_lines_of(&p->vertical, p->input, y);
    const int32_t lines = row.lines.end - row.lines.first;
    /* Each of the patch's two windows has its padding of whole lines written once a row. They are
     * filled in turn, so a row's first two pixels do that. */
    int32_t unpadded = lines < p->vertical.size ? 2 : 0;
    int8_t *const results = snugfit_write_row(output, p->output, y);
    for (int32_t x = 0; x < width;) {
      const int32_t start = x * p->runs.stride - p->runs.pad, pairs = (p->solid_end - x) >> 1;
      const int32_t window = waiting != NULL;
      int8_t *const result = results + x * pitch;
      if (unpadded) snugfit_dsp_pad_lines(job, &row, window), --unpadded;
      if (!waiting && start >= 0 && pairs > 0) {
        if (unpadded) snugfit_dsp_pad_lines(job, &row, 1), --unpadded;
        (p->runs.count == 1 ? snugfit_dsp_solid_pairs : snugfit_dsp_spaced_pairs)(
            job, &row, input + start, result, pairs);
        x += 2 * pairs;
        continue;
      }
      uint32_t *const patch = job->patches + row.lines.first * row.pitch + window;
      for (int32_t run = 0; lines && run < p->runs.count; ++run) {
        snugfit_dsp_gather_run(&row, input, start + run * p->runs.spacing, p->runs.bytes,
                               patch + run * run_words);
      }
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
  const int32_t stride = p->runs.stride, bytes = p->runs.bytes, pitch = p->pitch;
  const int8_t *values = NULL, *earlier = NULL;
  int8_t *result = NULL, *row_end = NULL, *waiting = NULL;
  for (int32_t y = first;; result += pitch) {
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

/* The same for a `column`, as a sequence is when it runs by rows. */
SNUGFIT_OUTLINED int8_t *snugfit_dsp_column(const snugfit_dsp_job *job, int32_t first, int32_t end,
                                            const int8_t *input, void *output) {
  const snugfit_dsp_convolution *const p = job->p;
  const int32_t bytes = p->runs.bytes;
  int8_t *waiting = NULL;
  for (int32_t y = first; y < end; ++y) {
    snugfit_lines lines = snugfit_lines_of(&p->vertical, p->input, y);
    const int32_t window = waiting != NULL, pitch = (bytes + 1) & ~1;
    if (lines.end - lines.first < p->vertical.size) {
      const snugfit_dsp_row row = {lines, bytes, pitch,
                                   0x00010001u * (uint16_t)p->input_zero_point};
      snugfit_dsp_pad_lines(job, &row, window);
    }
    uint32_t *patch = job->patches + lines.first * pitch + window;
    for (; lines.first < lines.end; ++lines.first, lines.offset = snugfit_next_line(lines)) {
      patch = snugfit_dsp_widen_inside(1, patch, input + lines.offset, 0, bytes);
    }
    int8_t *const result = snugfit_write_row(output, p->output, y);
    if (waiting) job->two(job, waiting, result);
    waiting = waiting ? NULL : result;
  }
  return waiting;
}

SNUGFIT_INLINED void snugfit_dsp_convolve(const snugfit_dsp_convolution *p, int32_t first,
                                          int32_t end, const int8_t *input, const uint32_t *filters,
                                          uint32_t *patches, void *output,
                                          snugfit_dsp_two_pixels *two, snugfit_dsp_one_pixel *one) {
  snugfit_dsp_job job = {.patches = patches,
                         .patches_end = patches + 2 * p->steps,
                         .filters_end = filters,
                         .shortcut = p->finish.shortcut,
                         .skipped = p->skipped,
                         .p = p,
                         .two = two};
  for (int32_t left = p->groups;; input += p->runs.bytes) {
    job.filters = job.filters_end;
    job.filters_end += p->filters_words;
    int8_t *const last = p->pointwise ? snugfit_dsp_points(&job, first, end, input, output)
                         : p->column  ? snugfit_dsp_column(&job, first, end, input, output)
                                      : snugfit_dsp_windows(&job, first, end, input, output);
    if (last) one(&job, last);
    if (--left == 0) break;
  }
  if (snugfit_dsp_amends(&p->finish)) {
    snugfit_dsp_amend(&p->finish, p->output, first, end, output, p->first_channel,
                      p->end_channel - p->first_channel, p->pitch);
  }
}

#endif
