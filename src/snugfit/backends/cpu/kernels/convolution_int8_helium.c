/* An int8 convolution for Helium: copies the inputs under each window together, and multiplies.
 *
 * Copies move whole vectors in ascending order, so each may spill into what the next one writes,
 * and the last into 15 spare bytes of `patch`.
 */
#include "helium_products.h"
#include "patch.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_filter_axis vertical;
  snugfit_runs runs;
  int32_t input_zero_point;
  snugfit_helium_products products;
} snugfit_convolution_int8_helium_params;

SNUGFIT_INLINED int8_t *snugfit_helium_fill(int8_t *patch, snugfit_bytes padding, int32_t count) {
  for (int32_t done = 0; done < count; done += 16) snugfit_store_bytes(patch + done, padding);
  return patch + count;
}

/* For a count of at least one. */
SNUGFIT_INLINED int8_t *snugfit_helium_copy(int8_t *patch, const int8_t *values, int32_t count) {
  for (; count > 16; count -= 16, values += 16, patch += 16) {
    snugfit_store_bytes(patch, snugfit_load_bytes(values));
  }
  snugfit_store_bytes(patch, snugfit_load_some(values, count));
  return patch + count;
}

/* Any window, padding and all. */
SNUGFIT_OUTLINED void snugfit_helium_gather(const snugfit_convolution_int8_helium_params *p,
                                            const int8_t *input, const snugfit_lines *lines,
                                            int32_t start, int8_t *patch) {
  const snugfit_bytes padding = snugfit_repeat_byte((int8_t)p->input_zero_point);
  const int32_t bytes = p->runs.bytes, row_bytes = p->runs.count * bytes;
  patch = snugfit_helium_fill(patch, padding, lines->first * row_bytes);
  for (int32_t row = lines->first, offset = lines->offset; row < lines->end; ++row) {
    for (int32_t run = 0, at = start; run < p->runs.count; ++run, at += p->runs.spacing) {
      const int32_t before = snugfit_clamp(-at, 0, bytes);
      const int32_t inside = snugfit_clamp(p->input.bytes - at, before, bytes) - before;
      patch = snugfit_helium_fill(patch, padding, before);
      if (inside) patch = snugfit_helium_copy(patch, input + offset + (at + before), inside);
      patch = snugfit_helium_fill(patch, padding, bytes - before - inside);
    }
    offset = snugfit_next_line(&p->vertical, p->input, offset);
  }
  snugfit_helium_fill(patch, padding, (p->vertical.size - lines->end) * row_bytes);
}

SNUGFIT_KERNEL void snugfit_convolution_int8_helium(const snugfit_convolution_int8_helium_params *p,
                                                    int32_t first, int32_t end, const void *input,
                                                    const void *filters, void *patch,
                                                    void *output) {
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines lines = snugfit_lines_of(&p->vertical, p->input, y);
    const int solid = lines.end - lines.first == p->vertical.size && p->runs.count == 1;
    const int32_t last_inside = solid ? p->input.bytes - p->runs.bytes : -1;
    int8_t *result = (int8_t *)output + snugfit_row(p->output, y);
    const int8_t *const row_end = result + p->output.bytes;
    for (int32_t start = -p->runs.pad; result != row_end; start += p->runs.stride) {
      if (start >= 0 && start <= last_inside) {
        int8_t *to = patch;
        for (int32_t offset = lines.offset, left = lines.end; left > 0; --left) {
          to = snugfit_helium_copy(to, (const int8_t *)input + offset + start, p->runs.bytes);
          offset = snugfit_next_line(&p->vertical, p->input, offset);
        }
      } else {
        snugfit_helium_gather(p, input, &lines, start, patch);
      }
      snugfit_helium_multiply(&p->products, patch, filters, result, 1, 0);
      result += p->products.channels;
    }
  }
}
