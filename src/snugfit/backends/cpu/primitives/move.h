/* Copying one block of bytes, at any alignment. */
#ifndef SNUGFIT_MOVE_H
#define SNUGFIT_MOVE_H

#include "common/words.h"

#ifdef __ARM_FEATURE_MVE
#include <arm_mve.h>
#endif

static inline void snugfit_move(uint8_t *to, const uint8_t *from, int32_t size) {
#ifdef __ARM_FEATURE_MVE
  for (; size > 16; size -= 16, to += 16, from += 16) vstrbq_u8(to, vldrbq_u8(from));
  const mve_pred16_t tail = vctp8q((uint32_t)size);
  vstrbq_p_u8(to, vldrbq_z_u8(from, tail), tail);
#else
  memcpy(to, from, (size_t)size);
#endif
}

/* The same, where a block is often one element, which is not worth a call. */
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
