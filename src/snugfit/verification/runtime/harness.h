/* What the harness needs of the glue that is generated for each library. */
#ifndef SNUGFIT_HARNESS_H
#define SNUGFIT_HARNESS_H

#include <stdint.h>

/* The address of each area of memory that the script speaks of. */
extern uint8_t *snugfit_areas[];
/* The harness's copy of each area. */
extern uint8_t *snugfit_shadows[];

/* `bind` tells the library where the harness put its areas, and the harness where the library's
 * are. It stands apart so that `run` adds next to nothing to what is measured. */
typedef struct {
  void (*bind)(void);
  void (*reset)(void);
  int32_t (*run)(void);
} snugfit_model;

extern const snugfit_model snugfit_models[];

#endif
