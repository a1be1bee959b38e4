/* Adds up frames that overlap. A line's state has the `size - step` sums that are not finished. */
#ifndef SNUGFIT_OVERLAP_ADD_H
#define SNUGFIT_OVERLAP_ADD_H

#include "common/runs.h"

#define SNUGFIT_OVERLAP_ADD_KERNEL(name, Type, sum)                                               \
  typedef struct {                                                                                \
    int32_t lines, frames; /* of each line */                                                     \
    int32_t size, step;                                                                           \
  } name##_params;                                                                                \
                                                                                                  \
  /* Samples [start, stop) of a frame, with the sums that reach them. `to` may trail `sums`. */   \
  SNUGFIT_OUTLINED void name##_part(const Type *frame, const Type *sums, int32_t kept,            \
                                    int32_t start, int32_t stop, Type *to) {                      \
    const int32_t alone = snugfit_clamp(kept, start, stop);                                       \
    const int32_t rest = (stop - alone) * (int32_t)sizeof(Type);                                  \
    uint8_t *const rest_to = (uint8_t *)(to + (alone - start));                                   \
    if (alone > start) {                                                                          \
      const Type *a = frame + start, *b = sums + start;                                           \
      int32_t count = alone - start;                                                              \
      SNUGFIT_RUN(Type, Type, 4, sum);                                                            \
    }                                                                                             \
    if (rest > 0) snugfit_move(rest_to, (const uint8_t *)(frame + alone), rest);                  \
  }                                                                                               \
                                                                                                  \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *input, \
                           void *state, void *output) {                                           \
    const int32_t kept = p->size - p->step;                                                       \
    const Type *frame = input;                                                                    \
    Type *sums = state, *to = output;                                                             \
    (void)first, (void)end;                                                                       \
    for (int32_t line = 0; line < p->lines; ++line, sums += kept) {                               \
      for (int32_t i = 0; i < p->frames; ++i, frame += p->size, to += p->step) {                  \
        name##_part(frame, sums, kept, 0, p->step, to);                                           \
        name##_part(frame, sums, kept, p->step, p->size, sums);                                   \
      }                                                                                           \
    }                                                                                             \
  }

#endif
