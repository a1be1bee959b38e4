/* int8 average and maximum pooling of one image. */
#include "common/rows.h"
#include "common/words.h"
#include "reduction/statistic_int8.h"

typedef struct {
  snugfit_rows input, output;
  snugfit_slide vertical, horizontal;
  int32_t width, channels; /* of the output */
  snugfit_statistic_int8 statistic;
} snugfit_pool_int8_params;

/* One output pixel. `corner` is its window's first column in slot 0. */
typedef struct {
  const int8_t *corner;
  snugfit_cover rows, columns;
  int32_t start; /* of its totals */
} snugfit_pool_pixel;

/* A maximum needs no wider totals, so a register holds a channel in every byte. Returns how many
 * channels that served.
 */
#if defined(__ARM_FEATURE_MVE)
static inline int32_t snugfit_pool_packed(const snugfit_pool_int8_params *p,
                                          snugfit_pool_pixel pixel, int8_t *to) {
  const int32_t channels = p->channels;
  const int8x16_t lowest = vdupq_n_s8((int8_t)snugfit_larger(pixel.start, p->statistic.low));
  const int8x16_t highest = vdupq_n_s8((int8_t)p->statistic.high);
  for (int32_t c = 0; c < channels; c += 16) {
    const mve_pred16_t active = vctp8q((uint32_t)(channels - c));
    int8x16_t largest = lowest;
    for (int32_t y = 0; y < pixel.rows.count; ++y) {
      const int8_t *from = snugfit_read_row(pixel.corner + c, p->input, pixel.rows.first + y);
      for (int32_t x = 0; x < pixel.columns.count; ++x) {
        largest = vmaxq_s8(largest, vldrbq_z_s8(from + x * channels, active));
      }
    }
    vstrbq_p_s8(to + c, vminq_s8(largest, highest), active);
  }
  return channels;
}
#elif defined(__ARM_FEATURE_SIMD32) && defined(__thumb2__) && defined(__GNUC__)
/* In each byte, a >= b ? then : otherwise. The subtraction sets the flags for the selection. */
SNUGFIT_INLINED uint32_t snugfit_choose_bytes(uint32_t a, uint32_t b, uint32_t then,
                                              uint32_t otherwise) {
  uint32_t chosen, difference;
  __asm__("ssub8 %1, %2, %3\n\tsel %0, %4, %5"
          : "=r"(chosen), "=&r"(difference)
          : "r"(a), "r"(b), "r"(then), "r"(otherwise)
          : "cc");
  return chosen;
}

static inline int32_t snugfit_pool_packed(const snugfit_pool_int8_params *p,
                                          snugfit_pool_pixel pixel, int8_t *to) {
  const int32_t channels = p->channels;
  const uint32_t lowest = 0x01010101u * (uint8_t)snugfit_larger(pixel.start, p->statistic.low);
  const uint32_t highest = 0x01010101u * (uint8_t)p->statistic.high;
  int32_t c = 0;
  for (; c + 4 <= channels; c += 4) {
    uint32_t largest = lowest;
    for (int32_t y = 0; y < pixel.rows.count; ++y) {
      const int8_t *from = snugfit_read_row(pixel.corner + c, p->input, pixel.rows.first + y);
      for (int32_t x = 0; x < pixel.columns.count; ++x) {
        const uint32_t four = snugfit_load_word(from + x * channels);
        largest = snugfit_choose_bytes(four, largest, four, largest);
      }
    }
    snugfit_store_word(to + c, snugfit_choose_bytes(largest, highest, highest, largest));
  }
  return c;
}
#else
static inline int32_t snugfit_pool_packed(const snugfit_pool_int8_params *p,
                                          snugfit_pool_pixel pixel, int8_t *to) {
  (void)p, (void)pixel, (void)to;
  return 0;
}
#endif

static inline void snugfit_pool_int8_pixel(const snugfit_pool_int8_params *p, const int8_t *input,
                                           snugfit_cover rows, snugfit_cover columns, int8_t *to) {
  const int32_t channels = p->channels, kind = p->statistic.kind;
  const int32_t terms = rows.terms * columns.terms;
  const int32_t start = snugfit_start_int8(&p->statistic, terms - rows.count * columns.count);
  const snugfit_pool_pixel pixel = {input + columns.first * channels, rows, columns, start};
  int32_t c = kind == SNUGFIT_MAXIMUM ? snugfit_pool_packed(p, pixel, to) : 0;
  for (; c < channels; c += SNUGFIT_STACK_LANES) {
    const int32_t lanes = channels - c < SNUGFIT_STACK_LANES ? channels - c : SNUGFIT_STACK_LANES;
    int32_t totals[SNUGFIT_STACK_LANES];
    for (int32_t lane = 0; lane < lanes; ++lane) totals[lane] = start;
    for (int32_t y = 0; y < rows.count; ++y) {
      const int8_t *from = snugfit_read_row(pixel.corner + c, p->input, rows.first + y);
      snugfit_fold_int8(kind, totals, lanes, from, columns.count, channels);
    }
    snugfit_conclude_int8(&p->statistic, totals, lanes, terms, to + c);
  }
}

SNUGFIT_KERNEL void snugfit_pool_int8(const snugfit_pool_int8_params *p, int32_t first, int32_t end,
                                      const void *input, void *output) {
  for (int32_t y = first; y < end; ++y) {
    const snugfit_cover rows = snugfit_cover_at(&p->vertical, y);
    int8_t *to = snugfit_write_row(output, p->output, y);
    for (int32_t x = 0; x < p->width; ++x, to += p->channels) {
      snugfit_pool_int8_pixel(p, input, rows, snugfit_cover_at(&p->horizontal, x), to);
    }
  }
}
