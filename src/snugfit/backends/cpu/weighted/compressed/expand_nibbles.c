/* Expands a constant whose bytes mostly hold four bits each, whatever the rows.
 *
 * `compressed` is a list of segments. Each is a word of two counts, so many plain words, and so
 * many words of nibbles. Those give twice as many: all their bytes' low halves, then the high ones.
 */
#include "common/kernel.h"
#include "primitives/primitives.h"

typedef struct {
  int32_t words;     /* in all, once expanded */
  int32_t add, flip; /* from nibbles to values, with no carry from one value to the next */
} snugfit_expand_nibbles_params;

SNUGFIT_INLINED snugfit_s32v snugfit_low_nibbles(snugfit_s32v words, int32_t add, int32_t flip) {
  const snugfit_s32v nibbles = snugfit_and_s32(words, snugfit_splat_s32(0x0F0F0F0F));
  return snugfit_xor_s32(snugfit_add_n_s32(nibbles, add), snugfit_splat_s32(flip));
}

SNUGFIT_KERNEL void snugfit_expand_nibbles(const snugfit_expand_nibbles_params *p, int32_t first,
                                           int32_t end, const void *compressed, void *expanded) {
  (void)first, (void)end;
  const int32_t add = p->add, flip = p->flip, lanes = SNUGFIT_S32_LANES;
  const int32_t *from = (const int32_t *)compressed;
  for (int32_t *to = (int32_t *)expanded, *const last = to + p->words; to != last;) {
    const int32_t plain = *from & 0xFFFF, count = *from >> 16, rest = count % lanes;
    ++from;
    for (const int32_t *const stop = from + plain; from != stop;) *to++ = *from++;
    int32_t *high = to + count;
    for (const int32_t *const stop = from + count - rest; from != stop;) {
      const snugfit_s32v both = snugfit_load_s32(from), upper = snugfit_shift_right_s32(both, 4);
      snugfit_store_s32(to, snugfit_low_nibbles(both, add, flip));
      snugfit_store_s32(high, snugfit_low_nibbles(upper, add, flip));
      from += lanes, to += lanes, high += lanes;
    }
    if (rest) {
      const snugfit_mask some = snugfit_first_lanes(rest);
      const snugfit_s32v both = snugfit_load_masked_s32(from, some);
      const snugfit_s32v upper = snugfit_shift_right_s32(both, 4);
      snugfit_store_masked_s32(to, snugfit_low_nibbles(both, add, flip), some);
      snugfit_store_masked_s32(high, snugfit_low_nibbles(upper, add, flip), some);
    }
    from += rest, to = high + rest;
  }
}
