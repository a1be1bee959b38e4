/* What the harness needs of the glue that is generated for each library. */
#ifndef SNUGFIT_HARNESS_H
#define SNUGFIT_HARNESS_H

#include <stdint.h>

/* A piece of memory that the script speaks of by number. */
typedef struct {
  uint8_t *address;
  uint8_t *shadow; /* the harness's copy */
  void *block;     /* that holds it, if the harness allocated it */
} snugfit_area;

extern snugfit_area snugfit_areas[];

/* `bind` tells the library where the harness put its areas, and the harness where the library's
 * are. It stands apart so that `run` adds next to nothing to what is measured. */
typedef struct {
  void (*bind)(void);
  void (*reset)(void);
  int32_t (*run)(void);
} snugfit_model;

extern const snugfit_model snugfit_models[];

/* The handle of a device, by its field in the library's devices struct. */
void *snugfit_verify_device(const char *name);

#endif
