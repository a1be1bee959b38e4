/* Loops along a line of plain integers, for a type and a formula that are known when compiled. */
#ifndef SNUGFIT_PLAIN_LOOPS_H
#define SNUGFIT_PLAIN_LOOPS_H

#include "common/plain.h"
#include "common/words.h"

/* The first and the last of an input's elements that are still to be read. */
typedef struct {
  const void *front, *back;
  int32_t step; /* in bytes */
} snugfit_ends;

SNUGFIT_INLINED snugfit_ends snugfit_ends_of(const void *first, int32_t step, int32_t count) {
  const snugfit_ends ends = {first, (const uint8_t *)first + (count - 1) * step, step};
  return ends;
}

SNUGFIT_INLINED void snugfit_move_inward(snugfit_ends *ends) {
  ends->front = snugfit_step(ends->front, ends->step);
  ends->back = snugfit_step(ends->back, -ends->step);
}

/* Stores `count` results, at least one, at `to`. The formula is in `x` and `y`, which are elements
 * of the snugfit_ends `xs` and `ys`.
 *
 * A turn takes an element from each end, so an odd count needs no code of its own: the middle one
 * is computed twice. Both are read before either result is written, so `to` may be an input. */
#define SNUGFIT_PLAIN_LOOP(In, Out, formula)                                 \
  {                                                                          \
    Out *front = to, *back = front + count;                                  \
    do {                                                                     \
      In x = *(const In *)xs.front, y = *(const In *)ys.front;               \
      const In x_back = *(const In *)xs.back, y_back = *(const In *)ys.back; \
      SNUGFIT_BARRIER();                                                     \
      *front++ = (Out)(formula);                                             \
      x = x_back, y = y_back, (void)y;                                       \
      *--back = (Out)(formula);                                              \
      snugfit_move_inward(&xs), snugfit_move_inward(&ys);                    \
    } while (front < back);                                                  \
  }

/* Applies the table's limits to a line of results, after they have wrapped. */
#define SNUGFIT_LIMIT_PLAIN(T)                                    \
  if (p->limits.has_low) SNUGFIT_BOUND_PLAIN(T, <, p->limits.low) \
  if (p->limits.has_high) SNUGFIT_BOUND_PLAIN(T, >, p->limits.high)

#define SNUGFIT_BOUND_PLAIN(T, beyond, limit)     \
  {                                               \
    const T bound = (T)(limit);                   \
    T *next = to, *const stop = next + count;     \
    do {                                          \
      *next = *next beyond bound ? bound : *next; \
    } while (++next != stop);                     \
  }

/* Compilers warn of `x < 0` where x is unsigned. */
#define SNUGFIT_IS_NEGATIVE(x) ((x) < 1 && (x) != 0)

#endif
