/* What a target measures for the program that runs on it. On the host every answer is 0. */
#ifndef SNUGFIT_MEASURE_H
#define SNUGFIT_MEASURE_H

#include <stdint.h>

/* Counts the instructions executed between the two calls. */
void snugfit_count_start(void);
uint64_t snugfit_count_stop(void);

/* Calls `function` and returns the most bytes of stack that it used. Not while counting: the
 * timer's exception frames would be measured too. */
uint32_t snugfit_stack_used(int32_t (*function)(void), int32_t *result);

/* Reads the byte, from which trace_plugin.c learns its address. */
void snugfit_announce(const volatile uint8_t *byte);

/* Unused bytes just below and just above the program's variables, to catch stray writes. */
#define SNUGFIT_GUARD_SIZE 256
extern uint8_t snugfit_guard_below[SNUGFIT_GUARD_SIZE], snugfit_guard_above[SNUGFIT_GUARD_SIZE];

#endif
