/* The host measures nothing, and AddressSanitizer guards its variables. */
#include "measure.h"

uint8_t snugfit_guard_below[SNUGFIT_GUARD_SIZE], snugfit_guard_above[SNUGFIT_GUARD_SIZE];

void snugfit_count_start(void) {}

uint64_t snugfit_count_stop(void) { return 0; }

void snugfit_announce(const volatile uint8_t *byte) { (void)byte; }

uint32_t snugfit_stack_used(int32_t (*function)(void), int32_t *result) {
  *result = function();
  return 0;
}
