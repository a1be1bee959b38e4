/* With --io caller, the library reads and writes the firmware's own buffers. */
#include "samples.h"
#include "shapes.h"

int main(void) {
  SHAPES_IMAGE_TYPE image[SHAPES_IMAGE_COUNT];
  SHAPES_SCORES_TYPE scores[SHAPES_SCORES_COUNT];
  struct shapes_inputs inputs = {.image = image};
  struct shapes_outputs outputs = {.scores = scores};

  while (next_picture(image)) {
    if (shapes_run(&inputs, &outputs) != 0) return 1;
    score(scores);
  }
  return print_score();
}
