/* 32 bits of a product, in fewer instructions than a shift of all 64 takes. */
#ifndef SNUGFIT_WORD_AT_H
#define SNUGFIT_WORD_AT_H

#include "common/inlining.h"
#include "common/kernel.h"

/* (uint32_t)(x >> shift), for a shift in [0, 63]. */
SNUGFIT_INLINED uint32_t snugfit_word_at(uint64_t x, int32_t shift) {
  const uint32_t high = (uint32_t)(x >> 32);
  if (SNUGFIT_RARELY(shift > 31)) return high >> (shift - 32);
  return (uint32_t)x >> shift | high * (2u << (31 - shift));
}

#endif
