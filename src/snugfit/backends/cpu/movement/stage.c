/* Copies constants to a faster memory, whatever the rows. Both ends are aligned to words.
 *
 * It does not call memcpy, which a C library built for size runs a byte at a time.
 */
#include "common/kernel.h"

typedef struct {
  int32_t bytes;
} snugfit_stage_params;

SNUGFIT_KERNEL void snugfit_stage(const snugfit_stage_params *p, int32_t first, int32_t end,
                                  const void *constants, void *staged) {
  (void)first, (void)end;
  const uint32_t *from = (const uint32_t *)constants;
  uint32_t *to = (uint32_t *)staged;
  for (const uint32_t *const stop = from + p->bytes / 32 * 8; from != stop; from += 8, to += 8) {
    /* Loads are fastest in a row. */
    const uint32_t a = from[0], b = from[1], c = from[2], d = from[3];
    const uint32_t e = from[4], f = from[5], g = from[6], h = from[7];
    to[0] = a, to[1] = b, to[2] = c, to[3] = d;
    to[4] = e, to[5] = f, to[6] = g, to[7] = h;
  }
  for (int32_t at = 0; at < p->bytes % 32; ++at) ((uint8_t *)to)[at] = ((const uint8_t *)from)[at];
}
