#include "common/kernel.h"

typedef struct {
  int32_t (*read_row)(void *context, int32_t row, void *destination);
  void *context;
} snugfit_row_reader;

typedef struct {
  snugfit_rows output;
} snugfit_read_rows_params;

/* Has the firmware write each row straight into its place. Stops at its first failure. */
SNUGFIT_KERNEL int32_t snugfit_read_rows(const snugfit_read_rows_params *p, int32_t first,
                                         int32_t end, const void *reader, void *output) {
  const snugfit_row_reader *firmware = reader;
  for (int32_t y = first; y < end; ++y) {
    uint8_t *row = (uint8_t *)output + snugfit_row(p->output, y);
    const int32_t status = firmware->read_row(firmware->context, y, row);
    if (status != 0) return status;
  }
  return 0;
}
