/* Frames of a signal that comes a piece at a time. Each line's history is a ring. */
#include "primitives/primitives.h"

typedef struct {
  int32_t lines, frames; /* of each line */
  int32_t size, step, delay, warmup, period, repeats_first;
} snugfit_cut_frames_params;

typedef struct {
  int32_t oldest; /* sample's place in the rings */
  int32_t seen;   /* frames so far, less any whole periods after the first valid one */
} snugfit_frame_counts;

static inline void snugfit_move_samples(int16_t *to, const int16_t *from, int32_t count) {
  if (count > 0) snugfit_move((uint8_t *)to, (const uint8_t *)from, 2 * count);
}

/* The frame that begins `start` samples after the oldest one. */
static inline void snugfit_cut_frame(const snugfit_cut_frames_params *p, const int16_t *ring,
                                     int32_t oldest, const int16_t *fresh, int32_t start,
                                     int16_t *to) {
  const int32_t old = snugfit_clamp(p->delay - start, 0, p->size);
  if (old > 0) {
    const int32_t at = oldest + start - (oldest + start < p->delay ? 0 : p->delay);
    const int32_t straight = snugfit_smaller(old, p->delay - at);
    snugfit_move_samples(to, ring + at, straight);
    snugfit_move_samples(to + straight, ring, old - straight);
  }
  snugfit_move_samples(to + old, fresh + snugfit_larger(start - p->delay, 0), p->size - old);
}

SNUGFIT_KERNEL void snugfit_cut_frames(const snugfit_cut_frames_params *p, int32_t first,
                                       int32_t end, const void *input, void *history, void *counts,
                                       void *output, void *valid) {
  snugfit_frame_counts *const state = counts;
  const int32_t length = p->frames * p->step, kept = snugfit_smaller(length, p->delay);
  /* State that was never reset must not lead outside the rings. */
  const int32_t oldest = (uint32_t)state->oldest < (uint32_t)p->delay ? state->oldest : 0;
  const int32_t straight = snugfit_smaller(kept, p->delay - oldest), before = state->seen;
  const int16_t *fresh = input;
  int16_t *ring = history, *to = output;
  int32_t seen = before;
  uint8_t all_valid = 1;
  (void)first, (void)end;
  for (int32_t line = 0; line < p->lines; ++line, fresh += length, ring += p->delay) {
    if (p->repeats_first && before == 0) {
      for (int32_t i = 0; i < p->delay; i += p->step)
        snugfit_move_samples(ring + i, fresh, p->step);
    }
    seen = before;
    for (int32_t start = 0; start < length; start += p->step, to += p->size) {
      seen = (seen < p->warmup + p->period ? seen : p->warmup) + 1;
      if (seen == p->warmup + 1) {
        snugfit_cut_frame(p, ring, oldest, fresh, start, to);
      } else {
        memset(to, 0, 2 * (size_t)p->size);
        all_valid = 0;
      }
    }
    snugfit_move_samples(ring + oldest, fresh + length - kept, straight);
    snugfit_move_samples(ring, fresh + length - kept + straight, kept - straight);
  }
  state->oldest = oldest + kept < p->delay ? oldest + kept : kept - straight;
  state->seen = seen;
  *(uint8_t *)valid = all_valid;
}
