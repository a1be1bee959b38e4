/* Images, and their phases: the smaller images of the pixels at one place in every block. */
#ifndef SNUGFIT_PHASES_H
#define SNUGFIT_PHASES_H

#include "common/move.h"

/* Along one axis, index i of phase k is index i * block + k - before of the image. */
typedef struct {
  int32_t block, before;
  int32_t image_length, phase_length;
} snugfit_phase_axis;

/* One phase of all `batch` images comes before the next, in the row-major order of a block. */
typedef struct {
  snugfit_phase_axis vertical, horizontal;
  int32_t batch;
  int32_t pixel; /* in bytes */
} snugfit_phases;

#endif
