/* Listens to a WAV file one hop at a time, and prints each sound that it detects. */

#include <stdint.h>
#include <stdio.h>

#include "detector.h"
#include "wav.h"

enum { RATE = 16000, HOP = DETECTOR_SAMPLES_COUNT };
enum { BACKGROUND = 0, CLASS_COUNT = DETECTOR_SCORES_COUNT };

static const char *const class_names[CLASS_COUNT] = {"background", "whistle", "double beep",
                                                     "knock"};

/* A sound stays in the window for many hops, and its score may waver as it enters and leaves. So
 * a class takes over only after it has been likely for several hops in a row. */
enum { LIKELY = 70 * 256 / 100 + DETECTOR_SCORES_ZERO_POINT, HOPS_IN_A_ROW = 5 };

/* Returns the sound that has just taken over, or else BACKGROUND. */
static int new_sound(const int8_t *scores) {
  static int current = BACKGROUND, streaks[CLASS_COUNT];
  int found = BACKGROUND;
  for (int index = 0; index < CLASS_COUNT; ++index) {
    streaks[index] = index != current && scores[index] >= LIKELY ? streaks[index] + 1 : 0;
    if (streaks[index] == HOPS_IN_A_ROW) found = current = index;
  }
  return found;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s FILE.wav\n", argv[0]);
    return 2;
  }
  struct wav microphone = wav_open(argv[1], RATE);

  /* Both lie in the library's workspace. New samples may overwrite the scores. */
  int16_t *samples = detector_input_samples();
  const int8_t *scores = detector_output_scores();
  double seconds = 0;

  detector_reset();
  while (wav_read(&microphone, samples, HOP)) {
    if (detector_run() != 0) return 1;
    seconds += (double)HOP / RATE;
    int sound = new_sound(scores);
    if (sound != BACKGROUND) printf("%6.2f s  %s\n", seconds, class_names[sound]);
  }
  printf("Listened for %.2f s, in %d bytes of RAM\n", seconds, (int)DETECTOR_WORKSPACE_SIZE);
  return 0;
}
