/* An int8 convolution for Helium: copies the inputs under two windows to `patches`, one after the
 * other, and multiplies. */
#include "weighted/helium_products.h"
#include "weighted/patch.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_filter_axis vertical;
  snugfit_runs runs;
  int32_t patch_size;
  int32_t input_zero_point;
  snugfit_helium_products products;
} snugfit_convolution_int8_helium_params;

/* The same `count` bytes of each line that is inside the image. */
SNUGFIT_INLINED void snugfit_helium_copy_lines(const int8_t *input, snugfit_lines lines,
                                               int32_t count, int8_t *to, int32_t pitch) {
  for (int32_t left = lines.end - lines.first; left > 0; --left, to += pitch) {
    snugfit_copy_bytes(to, input + lines.offset, count);
    lines.offset = snugfit_next_line(lines);
  }
}

/* Any window, padding and all. */
SNUGFIT_OUTLINED void snugfit_helium_gather(const snugfit_convolution_int8_helium_params *p,
                                            const int8_t *input, const snugfit_lines *lines,
                                            int32_t at, int8_t *patch) {
  const int32_t bytes = p->runs.bytes, pitch = p->runs.count * bytes;
  snugfit_fill_bytes(patch, (int8_t)p->input_zero_point, p->patch_size);
  if (lines->first == lines->end) return;
  patch += lines->first * pitch;
  for (int32_t left = p->runs.count; left > 0; --left, at += p->runs.spacing, patch += bytes) {
    const int32_t first = at < 0 ? 0 : at;
    const int32_t end = at + bytes > p->input.bytes ? p->input.bytes : at + bytes;
    if (first < end) {
      snugfit_helium_copy_lines(input + first, *lines, end - first, patch + (first - at), pitch);
    }
  }
}

SNUGFIT_KERNEL void snugfit_convolution_int8_helium(const snugfit_convolution_int8_helium_params *p,
                                                    int32_t first, int32_t end, const void *input,
                                                    const void *filters, void *patches,
                                                    void *output) {
  int8_t *waiting = NULL; /* the result of a pixel without a partner yet, maybe from a row above */
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines lines = snugfit_lines_of(&p->vertical, p->input, y);
    const uint32_t solid_end = snugfit_solid_end(&p->vertical, p->input, &p->runs, lines);
    int8_t *result = (int8_t *)output + snugfit_row(p->output, y);
    const int8_t *const row_end = result + p->output.bytes;
    for (int32_t at = -p->runs.pad; result != row_end; at += p->runs.stride) {
      int8_t *const patch = (int8_t *)patches + (waiting ? p->patch_size : 0);
      if ((uint32_t)at < solid_end) {
        const int32_t bytes = p->runs.bytes;
        snugfit_helium_copy_lines((const int8_t *)input + at, lines, bytes, patch, bytes);
      } else {
        snugfit_helium_gather(p, input, &lines, at, patch);
      }
      if (waiting)
        snugfit_helium_multiply_two(&p->products, filters, patches, waiting, patch, result);
      waiting = waiting ? NULL : result;
      result += p->products.channels;
    }
  }
  if (waiting)
    snugfit_helium_multiply_one(&p->products, filters, patches, waiting, p->products.channels);
}
