/* Kernels that only call another. Each macro takes that one's name, and two lists in parentheses
 * of the operands that it passes on before the output: as they are declared, and by name. */
#ifndef SNUGFIT_WRAPPERS_H
#define SNUGFIT_WRAPPERS_H

#include "common/kernel.h"

#define SNUGFIT_LISTED(...) __VA_ARGS__

/* `kernel`_stacked keeps a scratch of up to so many `bytes` on the stack. */
#define SNUGFIT_STACKED_KERNEL(kernel, declared, passed, bytes)                              \
  typedef kernel##_params kernel##_stacked_params;                                           \
  SNUGFIT_KERNEL void kernel##_stacked(const kernel##_params *p, int32_t first, int32_t end, \
                                       SNUGFIT_LISTED declared, void *output) {              \
    uint32_t scratch[(bytes) / 4];                                                           \
    kernel(p, first, end, SNUGFIT_LISTED passed, scratch, output);                           \
  }

/* `kernel`_slice computes some of a layer's channels, which begin `offset` bytes into a pixel. */
#define SNUGFIT_SLICE_KERNEL(kernel, declared, passed)                                           \
  typedef struct {                                                                               \
    snugfit_rows input, output;                                                                  \
    int32_t offset;                                                                              \
    kernel##_params layer; /* whose input and output are left out */                             \
  } kernel##_slice_params;                                                                       \
  SNUGFIT_KERNEL void kernel##_slice(const kernel##_slice_params *p, int32_t first, int32_t end, \
                                     SNUGFIT_LISTED declared, void *output) {                    \
    kernel##_params table = p->layer;                                                            \
    table.input = p->input, table.output = p->output;                                            \
    kernel(&table, first, end, SNUGFIT_LISTED passed, (uint8_t *)output + p->offset);            \
  }

/* `kernel`_phase runs one phase of a transposed convolution.
 *
 * Row y of the phase is row y * period + first_row of the output, and begins `offset` bytes into
 * it. A ring need not hold a whole number of periods, so the kernel is given one row at a time. */
#define SNUGFIT_PHASE_KERNEL(kernel, declared, passed)                                           \
  typedef struct {                                                                               \
    snugfit_rows input, output;                                                                  \
    int32_t period, first_row, offset;                                                           \
    kernel##_params convolution; /* whose output is one row, and whose input is left out */      \
  } kernel##_phase_params;                                                                       \
  SNUGFIT_KERNEL void kernel##_phase(const kernel##_phase_params *p, int32_t first, int32_t end, \
                                     SNUGFIT_LISTED declared, void *output) {                    \
    int32_t y = (first - p->first_row + p->period - 1) / p->period;                              \
    int32_t row = y * p->period + p->first_row;                                                  \
    if (row >= end) return;                                                                      \
    kernel##_params table = p->convolution;                                                      \
    table.input = p->input;                                                                      \
    for (; row < end; row += p->period, ++y) {                                                   \
      uint8_t *const results = snugfit_write_row(output, p->output, row);                        \
      kernel(&table, y, y + 1, SNUGFIT_LISTED passed, results + p->offset);                      \
    }                                                                                            \
  }

#endif
