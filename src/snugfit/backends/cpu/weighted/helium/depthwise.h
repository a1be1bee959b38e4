/* Helium's depthwise convolutions keep a pointer to the pixel under each tap, so that
 * their loops know no borders and no rings. A tap in the padding points to a constant pixel. */
#ifndef SNUGFIT_HELIUM_DEPTHWISE_H
#define SNUGFIT_HELIUM_DEPTHWISE_H

#include "weighted/helium/taps.h"
#include "weighted/patch.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_filter_axis vertical;
  int32_t columns, spacing, pad;    /* of the filter; the last two in bytes */
  int32_t width;                    /* in output pixels */
  int32_t inner_first, inner_count; /* those that meet no padding at the sides, or any one */
  snugfit_helium_taps sums;
} snugfit_helium_depthwise;

/* At least one tap. */
SNUGFIT_INLINED void snugfit_helium_pad_taps(const int8_t **taps, int32_t count,
                                             const int8_t *padding) {
#ifdef SNUGFIT_HELIUM_ASSEMBLY
  __asm__ volatile(
      "dlstp.32 lr, %2\n"
      "1: vstrw.32 %q1, [%0], #16\n"
      "letp lr, 1b"
      : "+&r"(taps)
      : "w"(vdupq_n_u32((uint32_t)padding)), "r"(count)
      : "lr", "memory");
#else
  while (count--) *taps++ = padding;
#endif
}

/* Points the taps on the `lines` that are inside the image, for a window that begins `at` this byte
 * of them. May also write the three pointers after those. */
SNUGFIT_INLINED void snugfit_helium_point_taps(const snugfit_helium_depthwise *p,
                                               const int8_t *input, snugfit_lines lines, int32_t at,
                                               const int8_t *padding, const int8_t **taps) {
#ifdef SNUGFIT_HELIUM_ASSEMBLY
  /* Four columns at a time, from the right: what spills into the next line is written again. */
  for (int32_t column = (p->columns - 1) & ~3; column >= 0; column -= 4) {
    const int8_t **tap = taps + column, *line = input + lines.offset;
    const uint32x4_t offsets = vaddq_n_u32(
        vmulq_n_u32(vidupq_n_u32((uint32_t)column, 1), (uint32_t)p->spacing), (uint32_t)at);
    uint32x4_t pointers;
    __asm__ volatile(
        "vcmp.u32 cs, %q[offsets], %[bytes]\n"
        "dls lr, %[count]\n"
        "1: vadd.i32 %q[pointers], %q[offsets], %[line]\n"
        "add %[line], %[step]\n"
        "vpsel %q[pointers], %q[padding], %q[pointers]\n"
        "vstrw.32 %q[pointers], [%[tap]]\n"
        "add %[tap], %[pitch]\n"
        "cmp %[line], %[end]\n"
        "it hs\n"
        "subhs %[line], %[wrap]\n"
        "le lr, 1b"
        : [pointers] "=&w"(pointers), [tap] "+&r"(tap), [line] "+&r"(line)
        : [offsets] "w"(offsets), [padding] "w"(vdupq_n_u32((uint32_t)padding)),
          [bytes] "r"(p->input.bytes), [count] "r"(lines.end - lines.first), [step] "r"(lines.step),
          [pitch] "r"(4 * p->columns), [end] "r"(input + lines.wrap), [wrap] "r"(lines.wrap)
        : SNUGFIT_PREDICATE "lr", "cc", "memory");
  }
#else
  for (int32_t line = lines.first; line < lines.end; ++line) {
    for (int32_t column = 0; column < p->columns; ++column) {
      const int32_t offset = at + column * p->spacing;
      *taps++ = offset >= 0 && offset < p->input.bytes ? input + lines.offset + offset : padding;
    }
    lines.offset = snugfit_next_line(lines);
  }
#endif
}

/* `taps` has room for three more than the filter has. */
SNUGFIT_INLINED void snugfit_helium_depthwise_rows(snugfit_helium_summer *sum_taps,
                                                   const int8_t **taps,
                                                   const snugfit_helium_depthwise *p, int32_t first,
                                                   int32_t end, const void *input,
                                                   const void *filters, const void *padding,
                                                   void *output) {
  snugfit_helium_windows windows = {taps, NULL, 0};
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines lines = snugfit_lines_of(&p->vertical, p->input, y);
    const int32_t above = lines.first * p->columns, below = lines.end * p->columns;
    windows.results = (int8_t *)output + snugfit_row(p->output, y);
    if (above) snugfit_helium_pad_taps(taps, above, padding);
    for (int32_t x = 0; x < p->width; x += windows.pixels) {
      if (above < below) {
        snugfit_helium_point_taps(p, input, lines, x * p->sums.step - p->pad, padding,
                                  taps + above);
      }
      windows.pixels = 1;
      if (below < p->sums.taps) {
        snugfit_helium_pad_taps(taps + below, p->sums.taps - below, padding);
      } else if (x == p->inner_first && !above) {
        windows.pixels = p->inner_count; /* without padding, the same pointers serve them all */
      }
      sum_taps(&p->sums, &windows, filters);
      windows.results += windows.pixels * p->sums.pitch;
    }
  }
}

#endif
