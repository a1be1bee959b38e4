/* The models share one workspace: fill in a model's input, run it, and read its output before
 * touching the other. */
#include <string.h>

#include "ink.h"
#include "samples.h"
#include "shapes.h"

enum { LEAST_INK = -90 };

int main(void) {
  int8_t picture[SIDE * SIDE];
  while (next_picture(picture)) {
    memcpy(ink_input_image(), picture, INK_IMAGE_SIZE);
    if (ink_run() != 0) return 1;
    if (*ink_output_ink() < LEAST_INK) continue;

    memcpy(shapes_input_image(), picture, SHAPES_IMAGE_SIZE);
    if (shapes_run() != 0) return 1;
    score(shapes_output_scores());
  }
  printf("both models in %d bytes\n", SHAPES_WORKSPACE_SIZE);
  return print_score();
}
