/* Expands a constant whose weights are indices into small tables, whatever the rows.
 *
 * `compressed` is a list of segments. Each is a `snugfit_indexed`, its plain bytes, its tables if
 * it brings new ones, and its indices. Each of the three is padded to whole words.
 */
#ifndef SNUGFIT_INDICES_H
#define SNUGFIT_INDICES_H

#include "common/kernel.h"
#include "common/words.h"

/* Its weights are [step, lane, run], with a table for each lane. A lane's indices are lines along
 * the longer of the other two axes. A line is whole groups of four, from the lowest bit up. */
typedef struct {
  uint32_t plain_bytes, steps, run;
  uint8_t lanes, bits, entries, new_tables;
} snugfit_indexed;

typedef struct {
  int32_t segments;
} snugfit_indices;

#define SNUGFIT_WORDS_OF(bytes) (((bytes) + 3) / 4 * 4)

/* Defines the kernel for weights that are as large as a `T`. */
#define SNUGFIT_EXPAND_INDICES(kernel, T)                                                    \
  typedef snugfit_indices kernel##_params;                                                   \
  SNUGFIT_KERNEL void kernel(const snugfit_indices *p, int32_t first, int32_t end,           \
                             const void *compressed, void *expanded) {                       \
    (void)first, (void)end;                                                                  \
    const uint8_t *from = (const uint8_t *)compressed;                                       \
    uint8_t *next = (uint8_t *)expanded;                                                     \
    const T *tables = (const T *)compressed;                                                 \
    for (int32_t segments = p->segments; segments > 0; --segments) {                         \
      const snugfit_indexed s = *(const snugfit_indexed *)from;                              \
      from += sizeof s;                                                                      \
      for (uint32_t at = 0; at < s.plain_bytes; ++at) *next++ = from[at];                    \
      from += SNUGFIT_WORDS_OF(s.plain_bytes);                                               \
      if (s.new_tables) {                                                                    \
        tables = (const T *)from;                                                            \
        from += SNUGFIT_WORDS_OF(sizeof(T) * s.lanes * s.entries);                           \
      }                                                                                      \
      const uint32_t step = s.lanes * s.run, bits = s.bits, mask = (1u << bits) - 1;         \
      const int along_steps = s.steps > s.run;                                               \
      const uint32_t lines = along_steps ? s.run : s.steps;                                  \
      const uint32_t length = along_steps ? s.steps : s.run, apart = along_steps ? step : 1; \
      uint32_t bit = 0;                                                                      \
      for (uint32_t lane = 0; lane < s.lanes; ++lane) {                                      \
        const T *const table = tables + lane * s.entries;                                    \
        for (uint32_t line = 0; line < lines; ++line) {                                      \
          T *to = (T *)next + lane * s.run + line * (along_steps ? 1 : step);                \
          for (uint32_t groups = length / 4; groups > 0; --groups, bit += 4 * bits) {        \
            const uint32_t four = snugfit_load_word(from + bit / 8) >> bit % 8;              \
            const T a = table[four & mask], b = table[four >> bits & mask];                  \
            const T c = table[four >> bits >> bits & mask];                                  \
            const T d = table[four >> bits >> bits >> bits & mask];                          \
            to[0] = a, to[apart] = b, to[2 * apart] = c, to[3 * apart] = d;                  \
            to = (T *)snugfit_step(to, (int32_t)(4 * apart * sizeof(T)));                    \
          }                                                                                  \
          if (length % 4 == 0) continue;                                                     \
          uint32_t rest = snugfit_load_word(from + bit / 8) >> bit % 8;                      \
          for (uint32_t at = 0; at < length % 4; ++at, rest >>= bits) {                      \
            to[at * apart] = table[rest & mask];                                             \
          }                                                                                  \
          bit += 4 * bits;                                                                   \
        }                                                                                    \
      }                                                                                      \
      from += (bit + 31) / 32 * 4;                                                           \
      next += sizeof(T) * s.steps * step;                                                    \
    }                                                                                        \
  }

#endif
