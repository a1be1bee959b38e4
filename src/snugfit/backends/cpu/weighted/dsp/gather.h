/* Gathers the inputs under a convolution's window for the DSP extension, with its padding.
 *
 * A *step* of depth is two inputs, widened to the halves of a word. A patch holds two windows,
 * which alternate by steps, so the steps for input i of a run begin i words further on. Four
 * adjacent inputs make two steps, the even inputs and the odd ones. Those that are left at the end
 * of a run go in order, and are rounded up against a weight of zero.
 */
#ifndef SNUGFIT_DSP_GATHER_H
#define SNUGFIT_DSP_GATHER_H

#include "weighted/dsp/instructions.h"
#include "weighted/patch.h"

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

/* The windows of one row of outputs. */
typedef struct {
  snugfit_lines lines;
  int32_t size;     /* of a line of the input, beyond which lies padding */
  int32_t pitch;    /* words of the patch for each line */
  uint32_t padding; /* a step of it */
} snugfit_dsp_row;

/* One step of each line, of the inputs at `low` and `high`. Either may be padding. */
SNUGFIT_OUTLINED void snugfit_dsp_gather_step(const snugfit_dsp_row *row, const int8_t *input,
                                              int32_t low, int32_t high, uint32_t *patch) {
  const int has_low = (uint32_t)low < (uint32_t)row->size;
  const int has_high = (uint32_t)high < (uint32_t)row->size;
  const uint32_t kept = (has_low ? 0xFFFFu : 0) | (has_high ? 0xFFFF0000u : 0);
  const uint32_t padding = row->padding & ~kept;
  const int8_t *const lows = input + (has_low ? low : 0), *const highs =
                                                              input + (has_high ? high : 0);
  const int32_t pitch = row->pitch;
  for (snugfit_lines lines = row->lines;; lines.offset = snugfit_next_line(lines), patch += pitch) {
    const int8_t a = lows[lines.offset], b = highs[lines.offset];
    *patch = (snugfit_low_halves((uint32_t)a, (uint32_t)b) & kept) | padding;
    if (++lines.first == lines.end) break;
  }
}

/* One run of each line, for one window. It goes a piece at a time down all of the lines, since they
 * meet the padding at the same places. There must be a line, and `patch` is at the first's. */
SNUGFIT_OUTLINED void snugfit_dsp_gather_run(const snugfit_dsp_row *row, const int8_t *input,
                                             int32_t at, int32_t bytes, uint32_t *patch) {
  const int32_t size = row->size, pitch = row->pitch;
  for (int32_t piece;; bytes -= piece, at += piece, patch += piece) {
    /* As far as the inputs go on, or the padding does. Only the run's end cuts a word. */
    const int inside = at >= 0 && at < size;
    const int32_t alike = inside ? size - at : at < 0 ? -at : bytes;
    piece = alike < bytes ? alike & ~3 : bytes;
    uint32_t *line = patch;
    if (piece == 0) {
      piece = bytes < 4 ? 2 : 4;
      snugfit_dsp_gather_step(row, input, at, at + piece / 2, patch);
      if (piece == 4) snugfit_dsp_gather_step(row, input, at + 1, at + 3, patch + 2);
    } else if (inside) {
      for (snugfit_lines lines = row->lines;;
           lines.offset = snugfit_next_line(lines), line += pitch) {
        snugfit_dsp_widen_inside(1, line, input + lines.offset + at, 0, piece);
        if (++lines.first == lines.end) break;
      }
    } else {
      const uint32_t padding = row->padding;
      for (int32_t left = row->lines.end - row->lines.first;; line += pitch) {
        for (int32_t word = 0; word < piece; word += 2) line[word] = padding;
        if (--left == 0) break;
      }
    }
    if (piece == bytes) break;
  }
}

#endif
