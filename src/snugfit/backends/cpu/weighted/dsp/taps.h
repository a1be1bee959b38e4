/* A depthwise convolution of bytes for the DSP extension, on four channels and two taps at a time.
 *
 * `filters` holds a record for each block of four input channels and each of their `passes`, which
 * is the depth multiplier: the first output channel, 4 biases, int16 weights, and the scales. The
 * first tap stands alone, as channels 0, 2, 1, 3; an even filter has zeros there. The other taps
 * are in pairs, as [channel][tap]. The last block ends with the last channel, so it may repeat some
 * of the block before.
 */
#ifndef SNUGFIT_DSP_TAPS_H
#define SNUGFIT_DSP_TAPS_H

#include "weighted/dsp/finish.h"
#include "weighted/tap_table.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_tap_shape shape;
  int32_t taps, channels; /* of the input */
  int32_t pitch;          /* from one pixel's results to the next one's */
  int32_t passes, filters_words;
  int32_t is_unsigned;
  snugfit_dsp_finish finish;
} snugfit_dsp_depthwise_params;

/* Two channels of two taps, in the word's bytes as [tap][channel]. */
SNUGFIT_INLINED void snugfit_dsp_two_channels(int is_unsigned, uint32_t values, uint32_t w0,
                                              uint32_t w1, uint32_t sums[2]) {
  const uint32_t even = snugfit_even_inputs(is_unsigned, values);
  const uint32_t odd = snugfit_odd_inputs(is_unsigned, values);
  sums[0] = snugfit_add_products(sums[0], even, w0);
  sums[1] = snugfit_add_products(sums[1], odd, w1);
}

/* Adds one pixel's products for a block, whose inputs are `offset` past the taps. Returns the end
 * of its weights. */
SNUGFIT_INLINED snugfit_dsp_word *snugfit_dsp_add_taps(int is_unsigned, snugfit_dsp_tap *taps,
                                                       int32_t count, int32_t offset,
                                                       snugfit_dsp_word *weights,
                                                       uint32_t sums[4]) {
  const uint32_t values = snugfit_four_inputs(taps[0] + offset), w02 = weights[0], w13 = weights[1];
  const uint32_t even = snugfit_even_inputs(is_unsigned, values);
  const uint32_t odd = snugfit_odd_inputs(is_unsigned, values);
  sums[0] = snugfit_add_low_product(sums[0], even, w02);
  sums[2] = snugfit_add_high_product(sums[2], even, w02);
  sums[1] = snugfit_add_low_product(sums[1], odd, w13);
  sums[3] = snugfit_add_high_product(sums[3], odd, w13);
  weights += 2;
  for (snugfit_dsp_tap *tap = taps + (count & 1); tap != taps + count; tap += 2, weights += 4) {
    const int8_t *const first = tap[0], *const second = tap[1];
    const uint32_t a = snugfit_four_inputs(first + offset),
                   b = snugfit_four_inputs(second + offset);
    const uint32_t w0 = weights[0], w1 = weights[1];
    const uint32_t low = snugfit_low_halves(a, b), high = snugfit_high_halves(a, b);
    snugfit_dsp_two_channels(is_unsigned, low, w0, w1, sums);
    const uint32_t w2 = weights[2], w3 = weights[3];
    snugfit_dsp_two_channels(is_unsigned, high, w2, w3, sums + 2);
  }
  return weights;
}

/* All channels of the `pixels` outputs that share a table of taps, in any layer. */
SNUGFIT_INLINED void snugfit_dsp_depthwise_of(int is_unsigned,
                                              const snugfit_dsp_depthwise_params *p,
                                              snugfit_dsp_tap *taps, int32_t pixels,
                                              snugfit_dsp_word *filters, int8_t *results) {
  const int32_t count = p->taps, passes = p->passes, shortcut = p->finish.shortcut;
  const int32_t stride = p->shape.runs.stride, pitch = p->pitch;
  for (snugfit_dsp_word *const end = filters + p->filters_words; filters != end;) {
    snugfit_dsp_word *const record = filters;
    const int32_t channel = (int32_t)record[0], offset = channel / passes;
    int32_t x = 0;
    do {
      uint32_t sums[4] = {record[1], record[2], record[3], record[4]};
      filters =
          snugfit_dsp_add_taps(is_unsigned, taps, count, offset + x * stride, record + 5, sums);
      snugfit_dsp_store(&p->finish, shortcut, sums, 4, (snugfit_dsp_scales *)filters,
                        results + channel + x * pitch, passes);
    } while (++x < pixels);
    filters += SNUGFIT_DSP_SCALES_WORDS;
  }
}

SNUGFIT_OUTLINED void snugfit_dsp_depthwise_signed(const snugfit_dsp_depthwise_params *p,
                                                   snugfit_dsp_tap *taps, int32_t pixels,
                                                   snugfit_dsp_word *filters, int8_t *results) {
  snugfit_dsp_depthwise_of(0, p, taps, pixels, filters, results);
}

SNUGFIT_OUTLINED void snugfit_dsp_depthwise_unsigned(const snugfit_dsp_depthwise_params *p,
                                                     snugfit_dsp_tap *taps, int32_t pixels,
                                                     snugfit_dsp_word *filters, int8_t *results) {
  snugfit_dsp_depthwise_of(1, p, taps, pixels, filters, results);
}

SNUGFIT_INLINED void snugfit_dsp_depthwise(int is_unsigned, const snugfit_dsp_depthwise_params *p,
                                           snugfit_dsp_tap *taps, int32_t pixels,
                                           snugfit_dsp_word *filters, int8_t *results) {
  (is_unsigned ? snugfit_dsp_depthwise_unsigned : snugfit_dsp_depthwise_signed)(p, taps, pixels,
                                                                                filters, results);
}

#ifdef SNUGFIT_DSP_ALL_REGISTERS

/* The same for a layer that has the shortcut, one pass and at least two taps. Like the
 * convolution's tile, the assembly saves and restores the registers itself.
 *
 *   r0  taps       r2          the inputs' offset     r6, r7, r12  inputs
 *   r1  filters    r8 to r11   sums                   r3-r5, lr    weights
 *
 * r0 and r1 point at the last word that was read, so that a turn's last loads can advance them.
 * The first turn skips the pairs of taps that the filter lacks, and so both begin that far back.
 * A pair is 64 bytes of code and 16 of weights, so a quarter of `skipped` moves the filters back.
 *
 * The assembly copies the frame to the stack, and finds its fields there by the offsets below.
 */
typedef struct {
  int8_t *result; /* of the block and pixel at hand */
  const int8_t *first_tap;
  uintptr_t taps, last_tap;
  int32_t skipped; /* bytes of code */
  int32_t shortcut;
  int8_t *results, *last_pixel;
  snugfit_dsp_word *last_word;
  int32_t stride, pitch, record_bytes;
} snugfit_dsp_depthwise_frame;

/* clang-format off */
#define SNUGFIT_TAPS_RESULT       "[sp, #0]"
#define SNUGFIT_TAPS_FIRST_TAP    "[sp, #4]"
#define SNUGFIT_TAPS_TAPS         "[sp, #8]"
#define SNUGFIT_TAPS_LAST_TAP     "[sp, #12]"
#define SNUGFIT_TAPS_SKIPPED      "[sp, #16]"
#define SNUGFIT_TAPS_SHORTCUT     "[sp, #20]"
#define SNUGFIT_TAPS_RESULTS      "[sp, #24]"
#define SNUGFIT_TAPS_LAST_PIXEL   "[sp, #28]"
#define SNUGFIT_TAPS_LAST_WORD    "[sp, #32]"
#define SNUGFIT_TAPS_STRIDE       "[sp, #36]"
#define SNUGFIT_TAPS_PITCH        "[sp, #40]"
#define SNUGFIT_TAPS_RECORD_BYTES "[sp, #44]"

/* 19 cycles for 8 products. Unless it advances, it is 64 bytes of code. */
#define SNUGFIT_TAPS_PAIR(WIDEN, n, advance)                                                    \
  "ldr.w r6, [r0, #8 * " #n " + 4]\n ldr.w r7, [r0, #8 * " #n " + 8]" advance "\n"              \
  "ldr.w r3, [r1, #16 * " #n " + 4]\n ldr.n r4, [r1, #16 * " #n " + 8]\n"                       \
  "ldr.n r6, [r6, r2]\n ldr.n r7, [r7, r2]\n"                                                   \
  "ldr.n r5, [r1, #16 * " #n " + 12]\n ldr.w lr, [r1, #16 * " #n " + 16]" advance "\n"          \
  "pkhbt r12, r6, r7, lsl #16\n pkhtb r7, r7, r6, asr #16\n"                                    \
  WIDEN " r6, r12\n" WIDEN " r12, r12, ror #8\n smlad r8, r6, r3, r8\n"                         \
  WIDEN " r6, r7\n smlad r9, r12, r4, r9\n"                                                     \
  WIDEN " r7, r7, ror #8\n smlad r10, r6, r5, r10\n smlad r11, r7, lr, r11\n"

#define SNUGFIT_TAPS(WIDEN, SIGNS)                                                              \
  register const void *r0 __asm__("r0") = frame;                                                \
  register snugfit_dsp_word *r1 __asm__("r1") = filters;                                        \
  __asm__ volatile(                                                                             \
      ".syntax unified\n"                                                                       \
      "push {r4-r11, lr}\n"                                                                     \
      "ldm r0, {r2-r12, lr}\n push {r2-r12, lr}\n"                                              \
      "subs r1, #4\n b 4f\n"                                                                    \
      ".balign 4\n"                                                                             \
      /* The block's next pixel. */                                                             \
      "1: add r2, r5\n add r3, r6\n subs r1, r1, r7\n"                                          \
      "2: str r3, " SNUGFIT_TAPS_RESULT "\n ldr r7, " SNUGFIT_TAPS_FIRST_TAP "\n"               \
      "ldr r8, [r1, #8]\n ldr r9, [r1, #12]\n ldr r10, [r1, #16]\n ldr r11, [r1, #20]\n"        \
      "ldr r7, [r7, r2]\n ldr r4, [r1, #24]\n ldr r5, [r1, #28]!\n"                             \
      "ldr.w r0, " SNUGFIT_TAPS_TAPS "\n ldr r3, " SNUGFIT_TAPS_SKIPPED "\n"                    \
      WIDEN " r6, r7\n" WIDEN " r7, r7, ror #8\n"                                               \
      "smlabb r8, r6, r4, r8\n smlatt r10, r6, r4, r10\n"                                       \
      "smlabb r9, r7, r5, r9\n smlatt r11, r7, r5, r11\n"                                       \
      "sub r1, r1, r3, lsr #2\n add pc, r3\n nop.n\n"                                           \
      "3:" SNUGFIT_TAPS_PAIR(WIDEN, 0, "") SNUGFIT_TAPS_PAIR(WIDEN, 1, "")                      \
      SNUGFIT_TAPS_PAIR(WIDEN, 2, "") SNUGFIT_TAPS_PAIR(WIDEN, 3, "!")                          \
      "ldr r3, " SNUGFIT_TAPS_LAST_TAP "\n cmp r0, r3\n bne 3b\n"                               \
      /* As snugfit_dsp_store_four(). */                                                        \
      "ldr r6, [r1, #4]\n ldr r7, [r1, #8]\n ldr r12, [r1, #12]\n ldr lr, [r1, #16]\n"          \
      "ldr r4, [r1, #20]!\n ldr r0, " SNUGFIT_TAPS_SHORTCUT "\n ldr r3, " SNUGFIT_TAPS_RESULT "\n"\
      "lsrs r5, r4, #8\n"                                                                       \
      SNUGFIT_DSP_STORE_TWO(SIGNS, r8, r9, r6, r7, r4, r5, r0, "[r3]", "[r3, #1]")              \
      "lsrs r4, #16\n lsrs r5, #16\n"                                                           \
      SNUGFIT_DSP_STORE_TWO(SIGNS, r10, r11, r12, lr, r4, r5, r0, "[r3, #2]", "[r3, #3]")       \
      "ldr r4, " SNUGFIT_TAPS_LAST_PIXEL "\n ldr r5, " SNUGFIT_TAPS_STRIDE "\n"                 \
      "ldr r6, " SNUGFIT_TAPS_PITCH "\n ldr r7, " SNUGFIT_TAPS_RECORD_BYTES "\n"                \
      "cmp r3, r4\n blo 1b\n"                                                                   \
      /* The next block. */                                                                     \
      "ldr r4, " SNUGFIT_TAPS_LAST_WORD "\n cmp r1, r4\n beq 5f\n"                              \
      "4: ldr r2, [r1, #4]\n ldr r3, " SNUGFIT_TAPS_RESULTS "\n add r3, r2\n b 2b\n"            \
      "5: add sp, #48\n pop {r4-r11, lr}"                                                       \
      : "+r"(r0), "+r"(r1)                                                                      \
      :                                                                                         \
      : "r2", "r3", "r12", "cc", "memory")
/* clang-format on */

SNUGFIT_OUTLINED void snugfit_dsp_taps(const snugfit_dsp_depthwise_frame *frame,
                                       snugfit_dsp_word *filters) {
  SNUGFIT_TAPS("sxtb16", SNUGFIT_DSP_SIGNED);
}

SNUGFIT_OUTLINED void snugfit_dsp_taps_rectified(const snugfit_dsp_depthwise_frame *frame,
                                                 snugfit_dsp_word *filters) {
  SNUGFIT_TAPS("sxtb16", SNUGFIT_DSP_RECTIFIED);
}

SNUGFIT_OUTLINED void snugfit_dsp_taps_unsigned(const snugfit_dsp_depthwise_frame *frame,
                                                snugfit_dsp_word *filters) {
  SNUGFIT_TAPS("uxtb16", SNUGFIT_DSP_SIGNED);
}

SNUGFIT_INLINED void snugfit_dsp_depthwise_quickly(int is_unsigned,
                                                   const snugfit_dsp_depthwise_params *p,
                                                   snugfit_dsp_tap *taps, int32_t pixels,
                                                   snugfit_dsp_word *filters, int8_t *results) {
  const int32_t skipped = -(p->taps >> 1) & 3;
  snugfit_dsp_depthwise_frame frame;
  frame.first_tap = taps[0];
  frame.last_tap = (uintptr_t)(taps + p->taps - 1);
  frame.taps = frame.last_tap - 8u * (uint32_t)((p->taps >> 1) + skipped);
  frame.skipped = 64 * skipped;
  frame.shortcut = p->finish.shortcut;
  frame.results = results;
  frame.last_pixel = results + (pixels - 1) * p->pitch;
  frame.last_word = filters + p->filters_words - 1;
  frame.stride = p->shape.runs.stride;
  frame.pitch = p->pitch;
  frame.record_bytes = 4 * (5 + 2 * (p->taps | 1) + SNUGFIT_DSP_SCALES_WORDS);
  (is_unsigned           ? snugfit_dsp_taps_unsigned
   : p->finish.rectified ? snugfit_dsp_taps_rectified
                         : snugfit_dsp_taps)(&frame, filters);
}

#else

#define snugfit_dsp_depthwise_quickly snugfit_dsp_depthwise

#endif

SNUGFIT_INLINED void snugfit_dsp_depthwise_rows(int is_unsigned, const int8_t **taps,
                                                const snugfit_dsp_depthwise_params *p,
                                                int32_t first, int32_t end, const void *input,
                                                const void *filters, const void *padding,
                                                void *output) {
  const int32_t pixel = p->pitch;
  const int loadable = SNUGFIT_UNALIGNED ||
                       (((uintptr_t)input | (uintptr_t)padding | (uint32_t)p->channels) & 3) == 0;
  const int quick = p->finish.shortcut && p->passes == 1 && p->taps > 1 && loadable;
  for (int32_t y = first; y < end; ++y) {
    const snugfit_lines lines = snugfit_lines_of(&p->shape.vertical, p->input, y);
    int8_t *const row = snugfit_write_row(output, p->output, y);
    for (int32_t x = 0, pixels; x * pixel < p->output.bytes; x += pixels) {
      pixels = snugfit_point_taps(&p->shape, p->input, lines, x, input, padding, taps);
      if (quick) {
        snugfit_dsp_depthwise_quickly(is_unsigned, p, taps, pixels, filters, row + x * pixel);
      } else {
        snugfit_dsp_depthwise(is_unsigned, p, taps, pixels, filters, row + x * pixel);
      }
    }
  }
  if (snugfit_dsp_amends(&p->finish)) {
    snugfit_dsp_amend(&p->finish, p->output, first, end, output, 0, p->channels * p->passes, pixel);
  }
}

#endif
