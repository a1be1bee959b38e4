/* Ends the run, with a status that is no error. */
#include "common/kernel.h"

typedef struct {
  int32_t status;
} snugfit_halt_params;

SNUGFIT_KERNEL int32_t snugfit_halt(const snugfit_halt_params *p, int32_t first, int32_t end) {
  (void)first, (void)end;
  return p->status;
}
