/* A row as `count` fibres: the runs of `length` elements along one of its axes. */
#ifndef SNUGFIT_FIBRES_H
#define SNUGFIT_FIBRES_H

#include "common/rows.h"

typedef struct {
  int32_t count, length;
  int32_t step; /* in elements */
} snugfit_fibres;

/* The index of a fibre's first element. */
static inline int32_t snugfit_fibre_start(snugfit_fibres fibres, int32_t number) {
  return number / fibres.step * fibres.step * fibres.length + number % fibres.step;
}

#endif
