/* Adds up integers, channel by channel. The input is [outer][rows][inner][channels], and the totals
 * are [rows][channels]. They begin at `start`, unless the call `adds` to those of an earlier one.
 */
#include "common/inlining.h"
#include "common/integers.h"

typedef struct {
  int32_t type, total_type; /* each a snugfit_integer_type */
  int32_t outer, rows, inner, channels;
  int32_t factor, adds, start;
} snugfit_total_params;

#define SNUGFIT_TOTAL_CHANNELS 32 /* whose sums wait on the stack */

/* Adds `terms` lines, `pitch` elements apart, to so many sums. */
#define SNUGFIT_DEFINE_SUM_LINES(name, type)                                                 \
  SNUGFIT_OUTLINED void name(int32_t *sums, int32_t count, const void *input, int32_t first, \
                             int32_t terms, int32_t pitch) {                                 \
    const type *line = (const type *)input + first;                                          \
    const int32_t end = terms * pitch;                                                       \
    for (; count >= 4; count -= 4, sums += 4, line += 4) {                                   \
      int32_t a = sums[0], b = sums[1], c = sums[2], d = sums[3];                            \
      for (int32_t at = 0; at != end; at += pitch) {                                         \
        a += line[at], b += line[at + 1], c += line[at + 2], d += line[at + 3];              \
      }                                                                                      \
      sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;                                    \
    }                                                                                        \
    for (; count > 0; --count, ++sums, ++line) {                                             \
      int32_t a = *sums;                                                                     \
      for (int32_t at = 0; at != end; at += pitch) a += line[at];                            \
      *sums = a;                                                                             \
    }                                                                                        \
  }
SNUGFIT_DEFINE_SUM_LINES(snugfit_sum_lines_int8, int8_t)
SNUGFIT_DEFINE_SUM_LINES(snugfit_sum_lines_uint8, uint8_t)
SNUGFIT_DEFINE_SUM_LINES(snugfit_sum_lines_int16, int16_t)
SNUGFIT_DEFINE_SUM_LINES(snugfit_sum_lines_int32, int32_t)

static inline void snugfit_sum_lines(const snugfit_total_params *p, int32_t *sums, int32_t count,
                                     const void *input, int32_t first) {
  const int32_t type = p->type, terms = p->inner, pitch = p->channels;
  if (type == SNUGFIT_STORED_INT8) snugfit_sum_lines_int8(sums, count, input, first, terms, pitch);
  if (type == SNUGFIT_STORED_UINT8)
    snugfit_sum_lines_uint8(sums, count, input, first, terms, pitch);
  if (type == SNUGFIT_STORED_INT16)
    snugfit_sum_lines_int16(sums, count, input, first, terms, pitch);
  if (type == SNUGFIT_STORED_INT32)
    snugfit_sum_lines_int32(sums, count, input, first, terms, pitch);
}

SNUGFIT_KERNEL void snugfit_total(const snugfit_total_params *p, int32_t first, int32_t end,
                                  const void *input, void *totals) {
  (void)first, (void)end;
  const int32_t channels = p->channels, factor = p->factor, adds = p->adds, start = p->start;
  int32_t sums[SNUGFIT_TOTAL_CHANNELS];
  for (int32_t row = 0; row < p->rows; ++row) {
    for (int32_t c = 0; c < channels; c += SNUGFIT_TOTAL_CHANNELS) {
      const int32_t count =
          channels - c < SNUGFIT_TOTAL_CHANNELS ? channels - c : SNUGFIT_TOTAL_CHANNELS;
      memset(sums, 0, sizeof sums);
      for (int32_t outer = 0; outer < p->outer; ++outer) {
        snugfit_sum_lines(p, sums, count, input, (outer * p->rows + row) * p->inner * channels + c);
      }
      if (p->total_type == SNUGFIT_STORED_INT16) {
        int16_t *to = (int16_t *)totals + row * channels + c;
        for (int32_t i = 0; i < count; ++i)
          to[i] = (int16_t)((adds ? to[i] : start) + factor * sums[i]);
      } else {
        int32_t *to = (int32_t *)totals + row * channels + c;
        for (int32_t i = 0; i < count; ++i) to[i] = (adds ? to[i] : start) + factor * sums[i];
      }
    }
  }
}
