/* With --stream-input, the library asks for each row as it needs it. */
#include <string.h>

#include "samples.h"
#include "shapes.h"

/* A camera's driver would wait for the sensor's next line here. */
static int32_t read_row(void *sensor, int32_t row, void *destination) {
  memcpy(destination, (int8_t *)sensor + row * SHAPES_IMAGE_ROW_SIZE, SHAPES_IMAGE_ROW_SIZE);
  return 0;
}

int main(void) {
  int8_t sensor[SHAPES_IMAGE_SIZE];
  while (next_picture(sensor)) {
    if (shapes_run(read_row, sensor) != 0) return 1;
    score(shapes_output_scores());
  }
  return print_score();
}
