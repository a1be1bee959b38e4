/* Four bytes at any address. A memcpy would stay a call under -ffreestanding, -fno-builtin and
 * -mno-unaligned-access, and the C library's own may still be an unaligned access. */
#ifndef SNUGFIT_WORDS_H
#define SNUGFIT_WORDS_H

#include "common/inlining.h"
#include "common/kernel.h"

#ifdef __GNUC__

typedef struct __attribute__((packed, may_alias)) {
  uint32_t value;
} snugfit_loose_word;

SNUGFIT_INLINED uint32_t snugfit_load_word(const void *from) {
  return ((const snugfit_loose_word *)from)->value;
}

SNUGFIT_INLINED void snugfit_store_word(void *to, uint32_t word) {
  ((snugfit_loose_word *)to)->value = word;
}

#else

static inline uint32_t snugfit_load_word(const void *from) {
  uint32_t word;
  memcpy(&word, from, sizeof word);
  return word;
}

static inline void snugfit_store_word(void *to, uint32_t word) { memcpy(to, &word, sizeof word); }

#endif

#endif
