/* A row as `count` lines to scan, of `length` elements along one of its axes. */
#ifndef SNUGFIT_SCAN_H
#define SNUGFIT_SCAN_H

#include "common/kernel.h"

typedef struct {
  int32_t count, length;
  int32_t step; /* in elements */
} snugfit_scan;

/* The index of a line's first element. */
static inline int32_t snugfit_scan_start(snugfit_scan scan, int32_t number) {
  return number / scan.step * scan.step * scan.length + number % scan.step;
}

#endif
