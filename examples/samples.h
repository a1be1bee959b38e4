/* Reads the demo's pictures from samples.bin, and keeps the score. */
#ifndef SAMPLES_H
#define SAMPLES_H

#include <stdint.h>
#include <stdio.h>

enum { SIDE = 24, CLASS_COUNT = 4, SAMPLES_USED = 100 };

static int label, seen, right;

/* Returns 0 after the last picture. */
static int next_picture(void *pixels) {
  static FILE *file;
  if (!file) file = fopen("samples.bin", "rb");
  if (!file || seen == SAMPLES_USED) return 0;
  label = fgetc(file);
  return fread(pixels, SIDE * SIDE, 1, file) == 1;
}

static void score(const int8_t *scores) {
  int best = 0;
  for (int index = 1; index < CLASS_COUNT; ++index) {
    if (scores[index] > scores[best]) best = index;
  }
  right += best == label;
  ++seen;
}

static int print_score(void) { return printf("%d of %d pictures right\n", right, seen) < 0; }

#endif
