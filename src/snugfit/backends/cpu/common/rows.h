/* Rows of elements of any type. */
#ifndef SNUGFIT_ROWS_H
#define SNUGFIT_ROWS_H

#include "common/kernel.h"

static inline const void *snugfit_read_row(const void *operand, snugfit_rows rows, int32_t y) {
  return (const uint8_t *)operand + snugfit_row(rows, y);
}

static inline void *snugfit_write_row(void *operand, snugfit_rows rows, int32_t y) {
  return (uint8_t *)operand + snugfit_row(rows, y);
}

#endif
