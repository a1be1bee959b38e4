/* Reads windows of floats from standard input, and prints a line of scores for each. */
#include <stdio.h>

#include "gestures.h"

int main(void) {
  float window[GESTURES_MOTION_COUNT];
  while (fread(window, sizeof window, 1, stdin) == 1) {
    int8_t *motion = gestures_input_motion();
    for (int i = 0; i < GESTURES_MOTION_COUNT; ++i) motion[i] = gestures_quantize_motion(window[i]);

    if (gestures_run() != 0) return 1;

    const int8_t *scores = gestures_output_scores();
    for (int i = 0; i < GESTURES_SCORES_COUNT; ++i) {
      printf("%f ", gestures_dequantize_scores(scores[i]));
    }
    putchar('\n');
  }
  return 0;
}
