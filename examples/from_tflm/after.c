/* The functions of before.cc, with Snugfit's library. */
#include <stdbool.h>
#include <string.h>

#include "shapes.h"

bool classifier_start(void) { return true; }

const int8_t *classify(const int8_t *picture) {
  memcpy(shapes_input_image(), picture, SHAPES_IMAGE_SIZE);
  return shapes_run() == 0 ? shapes_output_scores() : NULL;
}
