/* Stands for the rest of the project, which does not change. It reads pictures from standard input,
 * and prints a line of scores for each. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

bool classifier_start(void);
const int8_t *classify(const int8_t *picture);

int main(void) {
  if (!classifier_start()) return 1;
  int8_t picture[24 * 24];
  while (fread(picture, sizeof picture, 1, stdin) == 1) {
    const int8_t *scores = classify(picture);
    if (!scores) return 1;
    printf("%d %d %d %d\n", scores[0], scores[1], scores[2], scores[3]);
  }
  return 0;
}
