/* Reads frames of RGB pixels from standard input, and prints a line of scores for each. */
#include <stdio.h>

#include "signs.h"

int main(void) {
  uint8_t frame[SIGNS_IMAGE_COUNT];
  while (fread(frame, sizeof frame, 1, stdin) == 1) {
    int8_t *image = signs_input_image();
    for (int i = 0; i < SIGNS_IMAGE_COUNT; ++i) image[i] = signs_quantize_image(frame[i] / 255.0f);

    if (signs_run() != 0) return 1;

    const int8_t *scores = signs_output_scores();
    for (int i = 0; i < SIGNS_SCORES_COUNT; ++i) printf("%f ", signs_dequantize_scores(scores[i]));
    putchar('\n');
  }
  return 0;
}
