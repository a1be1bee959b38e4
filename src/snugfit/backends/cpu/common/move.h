/* Copying a block of bytes that is often one element, which is not worth a call. */
#ifndef SNUGFIT_MOVE_H
#define SNUGFIT_MOVE_H

#include "primitives/primitives.h"

static inline void snugfit_move_small(uint8_t *to, const uint8_t *from, int32_t size) {
  if (size == 1) {
    *to = *from;
  } else if (size == 4) {
    snugfit_store_word(to, snugfit_load_word(from));
  } else {
    snugfit_move(to, from, size);
  }
}

#endif
