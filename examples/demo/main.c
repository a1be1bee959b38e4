/* Classifies the samples on standard input: each is a byte for its class, then its pixels. */

#include <stdint.h>
#include <stdio.h>

#include "shapes.h"

enum { SIDE = 24, CLASS_COUNT = 4, PICTURES_SHOWN = 4 };

static const char *const class_names[CLASS_COUNT] = {"circle", "square", "triangle", "cross"};

/* Each character shows two rows, so that a circle looks round in a terminal. */
static void show(const int8_t *image) {
  for (int row = 0; row < SIDE; row += 2) {
    for (int column = 0; column < SIDE; ++column) {
      int brightness = image[row * SIDE + column] + image[(row + 1) * SIDE + column] + 256;
      putchar("  .:+*#@"[brightness / 64]);
    }
    putchar('\n');
  }
}

static int best_class(const int8_t *scores) {
  int best = 0;
  for (int index = 1; index < CLASS_COUNT; ++index) {
    if (scores[index] > scores[best]) best = index;
  }
  return best;
}

int main(void) {
  /* Both lie in the library's workspace. Running overwrites the image. */
  int8_t *image = shapes_input_image();
  const int8_t *scores = shapes_output_scores();
  int count = 0, right = 0, label;

  shapes_reset();
  while ((label = getchar()) != EOF) {
    if (label >= CLASS_COUNT || fread(image, SHAPES_IMAGE_SIZE, 1, stdin) != 1) {
      fprintf(stderr, "sample %d is damaged\n", count);
      return 1;
    }
    if (count < PICTURES_SHOWN) show(image);
    if (shapes_run() != 0) return 1;

    int verdict = best_class(scores);
    if (count < PICTURES_SHOWN) {
      printf("-> %s, %.0f%% sure (it is a %s)\n\n", class_names[verdict],
             100 * shapes_dequantize_scores(scores[verdict]), class_names[label]);
    }
    right += verdict == label;
    ++count;
  }
  printf("%d of %d new pictures right, in %d bytes of RAM\n", right, count,
         (int)SHAPES_WORKSPACE_SIZE);
  return 0;
}
