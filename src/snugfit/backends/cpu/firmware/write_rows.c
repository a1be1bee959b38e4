#include "common/kernel.h"

typedef struct {
  int32_t (*write_row)(void *context, int32_t row, const void *source);
  void *context;
} snugfit_row_writer;

typedef struct {
  snugfit_rows input, writer;
} snugfit_write_rows_params;

/* Shows the firmware each row where it lies. Stops at its first failure. */
SNUGFIT_KERNEL int32_t snugfit_write_rows(const snugfit_write_rows_params *p, int32_t first,
                                          int32_t end, const void *input, const void *writer) {
  const snugfit_row_writer *firmware = writer;
  for (int32_t y = first; y < end; ++y) {
    const int32_t status =
        firmware->write_row(firmware->context, y, snugfit_read_row(input, p->input, y));
    if (status != 0) return status;
  }
  return 0;
}
